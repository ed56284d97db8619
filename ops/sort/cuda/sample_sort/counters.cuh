// An unstable counting sort of a block's items in shared memory: count, scan, and claim. An atomic addition there costs
// about what a load does.
#pragma once

#include "ops/engine/cuda/ptx.cuh"
#include "ops/engine/cuda/warp.cuh"

namespace ndops::detail::sorting::sample_sort {

/// The thread's number in its block, read afresh, or the compiler would keep many offsets from it, and spill.
__device__ __forceinline__ int this_thread() {
  unsigned thread;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  __builtin_assume(thread < 1024);
  return static_cast<int>(thread);
}
__device__ __forceinline__ int this_lane() { return this_thread() & (kWarp - 1); }
__device__ __forceinline__ int this_warp() { return static_cast<int>(static_cast<unsigned>(this_thread()) / kWarp); }

/// A thread's N items are at this place in its block's tile, and at every 32 after it.
template <int N>
__device__ __forceinline__ int first_place() {
  return this_warp() * kWarp * N + this_lane();
}

/// As `block_exclusive_sum`, for kernels that have no register to spare: it keeps nothing from one call for the next.
template <int Threads>
__device__ __forceinline__ PrefixSum<unsigned> sum_in_block(unsigned value) {
  __shared__ unsigned warp_totals[Threads / kWarp];
  const int lane = this_lane();
  unsigned inclusive = value;
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const unsigned earlier = __shfl_up_sync(kWholeWarp, inclusive, distance);
    if (lane >= distance) inclusive += earlier;
  }
  if (lane == kWarp - 1) warp_totals[this_warp()] = inclusive;
  __syncthreads();
  const unsigned own = this_lane() < Threads / kWarp ? warp_totals[this_lane()] : 0;
  return {warp_sum(this_lane() < this_warp() ? own : 0) + inclusive - value, warp_sum(own)};
}

template <int Threads, int Count>
struct Counters {
  static constexpr int kPacks = Count / Threads / 4, kSharedBytes = 4 * (Count + 2 * kWarp);
  static_assert(kPacks * Threads * 4 == Count);
  unsigned* at;

  /// A counter that nothing depends on, for padding.
  __device__ __forceinline__ static unsigned spare() { return Count + kWarp + this_lane(); }

  __device__ __forceinline__ void clear() const {
#pragma unroll
    for (int p = 0; p < kPacks; ++p) reinterpret_cast<uint4*>(at)[p * Threads + this_thread()] = {};
  }

  /// Returns the ticket for `claim`, which is the counter's offset in bytes.
  __device__ __forceinline__ unsigned count(unsigned counter) const {
    unsigned ticket = 4 * counter;
    pin(ticket);
    claim(ticket);
    return ticket;
  }

  /// Turns counts into starts, and returns the largest count that this thread saw. It needs a barrier on either side.
  __device__ __forceinline__ unsigned scan() const {
    uint4* own = reinterpret_cast<uint4*>(at) + this_thread() * kPacks;
    uint4 packs[kPacks];
    unsigned sum = 0, most = 0;
#pragma unroll
    for (int p = 0; p < kPacks; ++p) {
      const uint4 c = packs[p] = own[p];
      sum += c.x + c.y + c.z + c.w;
      most = max(max(most, max(c.x, c.y)), max(c.z, c.w));
    }
    unsigned start = sum_in_block<Threads>(sum).prefix;
#pragma unroll
    for (int p = 0; p < kPacks; ++p) {
      const uint4 c = packs[p];
      own[p] = {start, start + c.x, start + c.x + c.y, start + c.x + c.y + c.z};
      start += c.x + c.y + c.z + c.w;
    }
    if (this_thread() == Threads - 1) at[Count] = start;
    return most;
  }

  /// After the scan, the next free place for an item with this ticket.
  __device__ __forceinline__ unsigned claim(unsigned ticket) const {
    return atomicAdd(reinterpret_cast<unsigned*>(reinterpret_cast<std::byte*>(at) + ticket), 1);
  }
};

}  // namespace ndops::detail::sorting::sample_sort
