// Batcher's sorting networks over a warp's 32-bit words, in the blocked arrangement.
//
// 1. Each thread sorts its own 32 items by odd-even merges, in registers.
// 2. Bitonic merges join the runs of 2, 4, ... 32 lanes. Their steps that cross lanes go by shuffles, or through a
//    transpose in shared memory; the rest run in registers.
#pragma once

#include "ops/sort/cuda/thread_items.cuh"

namespace ndops::detail::sorting {

// Recent GPUs issue integer min and max at half rate, so most exchanges get their second word as a + b - first, on the
// multiply-add pipe. Constants that the compiler cannot see keep it from folding that away.
static __constant__ unsigned kOpaqueOne = 1, kOpaqueMinusOne = ~0U;

__device__ __forceinline__ unsigned the_other(unsigned a, unsigned b, unsigned taken) {
  return taken * kOpaqueMinusOne + (a * kOpaqueOne + b);
}

__device__ __forceinline__ unsigned pick(bool higher, unsigned a, unsigned b) { return higher ? max(a, b) : min(a, b); }

__device__ __forceinline__ void compare_exchange(ThreadItems& items, int low, int high) {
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

/// The steps that cross lanes, in a bitonic merge over `Lanes` of them. Each thread's items are then bitonic.
template <int Lanes>
__device__ __forceinline__ void merge_across_lanes(ThreadItems& items, unsigned* smem) {
  const int lane = lane_id();
  if constexpr (Lanes <= 4) {  // one or two steps: shuffle
    const bool higher = (lane & Lanes / 2) != 0;
#pragma unroll
    for (int i = 0; i < kThreadItems / 2; ++i) {
      const unsigned from_end = __shfl_xor_sync(kWholeWarp, items[kThreadItems - 1 - i], Lanes - 1);
      const unsigned from_start = __shfl_xor_sync(kWholeWarp, items[i], Lanes - 1);
      items[i] = pick(higher, items[i], from_end);
      items[kThreadItems - 1 - i] = pick(higher, items[kThreadItems - 1 - i], from_start);
    }
    if constexpr (Lanes == 4) {
#pragma unroll
      for (unsigned& word : items) word = pick((lane & 1) != 0, word, __shfl_xor_sync(kWholeWarp, word, 1));
    }
  } else {  // more: transpose, so that they too run within a thread
    store_items(smem + lane * kThreadPitch, items);
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kThreadItems; ++i)
      items[i] = smem[i * kThreadPitch + ((i & Lanes / 2) != 0 ? kThreadItems - 1 - lane : lane)];
    bitonic_steps<Lanes / 2, true>(items);
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kThreadItems; ++i) smem[i * kThreadPitch + lane] = items[i];
    __syncwarp();
    load_items(items, smem + lane * kThreadPitch);
  }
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

/// One pass of odd-even transposition sort. True if the warp's words are then in order.
__device__ __forceinline__ bool odd_even_pass(ThreadItems& items) {
  const bool has_next = lane_id() < kWarp - 1;
  const unsigned next = __shfl_down_sync(kWholeWarp, items[0], 1);
  const unsigned previous = __shfl_up_sync(kWholeWarp, items[kThreadItems - 1], 1);
  if (has_next) items[kThreadItems - 1] = min(items[kThreadItems - 1], next);
  if (lane_id() > 0) items[0] = max(items[0], previous);
#pragma unroll
  for (int i = 1; i < kThreadItems - 1; i += 2) compare_exchange(items, i, i + 1);
#pragma unroll
  for (int i = 0; i < kThreadItems; i += 2) compare_exchange(items, i, i + 1);

  bool inverted = items[kThreadItems - 1] > __shfl_down_sync(kWholeWarp, items[0], 1) && has_next;
#pragma unroll
  for (int i = 1; i < kThreadItems - 1; i += 2) inverted |= items[i] > items[i + 1];
  return !__any_sync(kWholeWarp, inverted);
}

}  // namespace ndops::detail::sorting
