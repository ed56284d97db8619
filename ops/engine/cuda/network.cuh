// Batcher's sorting networks over a warp's 32-bit words, in the blocked arrangement.
//
// 1. Each thread sorts its own 32 items, or more, by odd-even merges, in registers.
// 2. Bitonic merges join the runs of 2, 4, ... 32 lanes. Their steps that cross lanes go by shuffles, or through a
//    transpose in shared memory; the rest run in registers.
#pragma once

#include "ops/engine/cuda/register_network.cuh"
#include "ops/engine/cuda/thread_items.cuh"

namespace ndops::detail::sorting {

/// Most exchanges get their second word so, on the multiply-add pipe.
__device__ __forceinline__ unsigned the_other(unsigned a, unsigned b, unsigned taken) {
  return taken * kOpaqueMinusOne + (a * kOpaqueOne + b);
}

__device__ __forceinline__ unsigned pick(bool higher, unsigned a, unsigned b) { return higher ? max(a, b) : min(a, b); }

/// The same, in place, by a comparison and a multiplication.
__device__ __forceinline__ void keep(bool higher, unsigned& own, unsigned other) {
  copy_if((other < own) != higher, own, other);
}

template <int N>
__device__ __forceinline__ void compare_exchange(unsigned (&items)[N], int low, int high) {
  const unsigned least = min(items[low], items[high]);
  items[high] = low % 3 < 2 ? the_other(items[low], items[high], least) : max(items[low], items[high]);
  items[low] = least;
}

/// Batcher's odd-even merge of each two neighbouring runs of a thread's items.
template <int Run>
__device__ __forceinline__ void merge_runs(ThreadItems& items) {
#pragma unroll
  for (int distance = Run; distance > 0; distance /= 2) {
#pragma unroll
    for (int i = 0; i < kThreadItems; ++i) {
      const bool odd = (i & distance) != 0;
      if (distance == Run ? !odd : odd && i % (2 * Run) + distance < 2 * Run)
        compare_exchange(items, i, (i + distance) % kThreadItems);
    }
  }
}

/// The steps of a bitonic merge, from distance `First` down. If `Mirrored`, the first pairs its window end to end.
template <int First, bool Mirrored>
__device__ __forceinline__ void bitonic_steps(ThreadItems& items) {
#pragma unroll
  for (int distance = First; distance > 0; distance /= 2) {
#pragma unroll
    for (int i = 0; i < kThreadItems; ++i) {
      if ((i & distance) == 0)
        compare_exchange(items, i, Mirrored && distance == First ? i ^ (2 * First - 1) : i | distance);
    }
  }
}

/// The steps that cross lanes, in a bitonic merge over `Lanes` of them, for the first and the last `Outer` items of
/// each thread. The first step pairs the items end to end.
template <int Lanes, int Outer, int N>
__device__ __forceinline__ void merge_by_shuffles(unsigned (&items)[N]) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    const bool mirrored = distance == Lanes / 2, higher = (lane_id() & distance) != 0;
    const int partner = mirrored ? Lanes - 1 : distance;
#pragma unroll
    for (int i = 0; i < Outer; ++i) {
      const unsigned from_end = __shfl_xor_sync(kWholeWarp, items[N - 1 - i], partner);
      const unsigned from_start = __shfl_xor_sync(kWholeWarp, items[i], partner);
      keep(higher, items[i], mirrored ? from_end : from_start);
      keep(higher, items[N - 1 - i], mirrored ? from_start : from_end);
    }
  }
}

/// The same for the middle 32 items, by a transpose, so that these steps too run within a thread.
template <int Lanes, int N>
__device__ __forceinline__ void merge_by_transpose(unsigned (&items)[N], unsigned* smem) {
  constexpr int kOuter = (N - kThreadItems) / 2;
  const int lane = lane_id();
  const auto transposed = [&](int i) -> unsigned& {
    return smem[i * kThreadPitch + ((i & Lanes / 2) != 0 ? kThreadItems - 1 - lane : lane)];
  };
  ThreadItems middle;
#pragma unroll
  for (int i = 0; i < kThreadItems; ++i) middle[i] = items[kOuter + i];
  __syncwarp();
  store_items(smem + lane * kThreadPitch, middle);
  __syncwarp();
#pragma unroll
  for (int i = 0; i < kThreadItems; ++i) middle[i] = transposed(i);
  bitonic_steps<Lanes / 2, true>(middle);
#pragma unroll
  for (int i = 0; i < kThreadItems; ++i) transposed(i) = middle[i];
  __syncwarp();
  for_each_item(smem + lane * kThreadPitch, [&](int i, unsigned word) { items[kOuter + i] = word; });
  __syncwarp();
}

/// Leaves the lanes in order, and each thread's items bitonic. A transpose pays from three steps on.
template <int Lanes, int N>
__device__ __forceinline__ void merge_across_lanes(unsigned (&items)[N], unsigned* smem) {
  merge_by_shuffles<Lanes, (Lanes <= 4 ? N : N - kThreadItems) / 2>(items);
  if constexpr (Lanes > 4) merge_by_transpose<Lanes>(items, smem);
}

/// Sorts each group of `padded_length` words, a power of two. `smem` is the warp's
/// scratch. Unless `Finish`, a whole warp's threads are left in order among themselves, but each one's items only
/// bitonic.
template <bool Finish = true, int Run = 1>
__device__ __forceinline__ void sort_warp(ThreadItems& items, unsigned* smem, int padded_length) {
  if constexpr (Run < kWarpItems) {
    if (Run >= padded_length) return;
    if constexpr (Run < kThreadItems) {
      merge_runs<Run>(items);
    } else {
      merge_across_lanes<2 * Run / kThreadItems>(items, smem);
      if (Finish || 2 * Run < kWarpItems) bitonic_steps<kThreadItems / 2, false>(items);
    }
    sort_warp<Finish, 2 * Run>(items, smem, padded_length);
  }
}

/// The same for one group that has more than 32 words in each thread. Their number need not be a power of two.
template <int Lanes = 1, int N>
  requires(N > kThreadItems)
__device__ __forceinline__ void sort_warp(unsigned (&items)[N], unsigned* smem, int padded_length) {
  const auto exchange = [&](int low, int high) { compare_exchange(items, low, high); };
  if constexpr (Lanes == 1) {
    sort_registers<0, N>(exchange);
  } else {
    merge_across_lanes<Lanes>(items, smem);
    sort_bitonic_registers<N>(exchange);
  }
  if constexpr (Lanes < kWarp) sort_warp<2 * Lanes>(items, smem, padded_length);
}

/// One pass of odd-even transposition sort. True if the warp's words are then in order.
template <int N>
__device__ __forceinline__ bool odd_even_pass(unsigned (&items)[N]) {
  const bool has_next = lane_id() < kWarp - 1;
  const unsigned next = __shfl_down_sync(kWholeWarp, items[0], 1);
  const unsigned previous = __shfl_up_sync(kWholeWarp, items[N - 1], 1);
  if (has_next) items[N - 1] = min(items[N - 1], next);
  if (lane_id() > 0) items[0] = max(items[0], previous);
#pragma unroll
  for (int i = 1; i < N - 1; i += 2) compare_exchange(items, i, i + 1);
#pragma unroll
  for (int i = 0; i < N; i += 2) compare_exchange(items, i, i + 1);

  bool inverted = items[N - 1] > __shfl_down_sync(kWholeWarp, items[0], 1) && has_next;
#pragma unroll
  for (int i = 1; i < N - 1; i += 2) inverted |= items[i] > items[i + 1];
  return !__any_sync(kWholeWarp, inverted);
}

}  // namespace ndops::detail::sorting
