// Visits that each name a key through an index, and a way to update memory at those keys that skew cannot slow.
#pragma once

#include <cuda/atomic>

#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/engine/indices.hpp"
#include "ops/engine/tuning.hpp"

namespace ndops::detail {

/// A visit's key is its offset in operand 1 of the loop, plus `key_stride` times the index at its offset in operand 0.
struct KeyedVisits {
  /// The keys of N visits that are `step` apart. Those from `end` on, and those with a bad index, get -1.
  template <int N>
  __device__ __forceinline__ void keys_at(std::int64_t first, int step, std::int64_t end,
                                          std::int64_t (&keys)[N]) const {
    std::int64_t positions[N];
#pragma unroll
    for (int u = 0; u < N; ++u) {
      const Offsets<2> at = loop(std::min(first + u * step, end - 1));
      positions[u] = at[0];
      keys[u] = at[1];
    }
    indices.look_up(positions);
#pragma unroll
    for (int u = 0; u < N; ++u)
      keys[u] = positions[u] >= 0 && first + u * step < end ? keys[u] + positions[u] * key_stride : -1;
  }

  std::int64_t size, key_stride;
  Indices indices;
  DeviceLoop<2> loop;
};

/// A multiplicative hash, in which every bit depends on all of the key's.
__device__ __forceinline__ std::uint64_t mixed_bits(std::uint64_t key) {
  for (int round = 0; round < 2; ++round) key = (key ^ key >> 32) * 0x9E3779B97F4A7C15;
  return key ^ key >> 32;
}

/// The length of the run of equal keys that ends at this lane, or 0 if the next lane continues it.
template <class Key>
__device__ __forceinline__ int run_ending_here(Key key) {
  const bool ends = key != __shfl_down_sync(kWholeWarp, key, 1) || lane_id() == kWarp - 1;
  const unsigned earlier_ends = __ballot_sync(kWholeWarp, ends) & ((1U << lane_id()) - 1);
  return ends ? lane_id() + 1 - (kWarp - __clz(earlier_ends)) : 0;
}

/// A direct-mapped cache in shared memory, whose lines go to the keys that come first: all of them if they are few, and
/// otherwise most likely the popular ones. Its user keeps what it gathers for each line.
struct KeyCache {
  static constexpr int kLines = combining::kCacheLines;
  static constexpr unsigned kFree = ~0U;

  /// The line that a key owns, or -1.
  __device__ __forceinline__ int line_of(std::int64_t key) {
    if (key >= kFree) return -1;
    const auto own = static_cast<unsigned>(key);
    const unsigned line = own % kLines;
    const cuda::atomic_ref<unsigned, cuda::thread_scope_block> slot(owners[line]);
    unsigned owner = slot.load(cuda::memory_order_relaxed);
    if (owner == kFree) owner = atomicCAS(&owners[line], kFree, own);
    return owner == kFree || owner == own ? static_cast<int>(line) : -1;
  }

  unsigned owners[kLines];
};

/// What the visits to a key are combined to: how many they are, or 1 more than the number of the last.
enum class Combined : std::uint8_t { count, last };

// Warp aggregation and privatisation, ahead of global atomics.
// 1. Only the last lane of a run of equal keys goes on.
// 2. A key that has a line in the block's cache is combined there, and any other is passed on at once.
// 3. The block passes on its cache.
template <Combined Kind, class Update>
__global__ void __launch_bounds__(combining::kThreads)
    combine_kernel(const __grid_constant__ KeyedVisits visits, int per_block, const __grid_constant__ Update update) {
  using namespace combining;
  __shared__ KeyCache cache;
  __shared__ unsigned gathered[KeyCache::kLines];
  for (int line = threadIdx.x; line < KeyCache::kLines; line += kThreads) {
    cache.owners[line] = KeyCache::kFree;
    gathered[line] = 0;
  }
  __syncthreads();
  const std::int64_t first = std::int64_t{blockIdx.x} * per_block, end = std::min(first + per_block, visits.size);
  const std::int64_t base = Kind == Combined::last ? first : 0;
  int line = -1;
  for (int i = threadIdx.x; first + i - lane_id() < end; i += kKeysInFlight * kThreads) {
    std::int64_t keys[kKeysInFlight];
    visits.keys_at(first + i, kThreads, end, keys);
#pragma unroll
    for (int u = 0; u < kKeysInFlight; ++u) {
      const int run = run_ending_here(keys[u]);
      if (run == 0 || keys[u] < 0) continue;
      const unsigned value = Kind == Combined::count ? run : i + u * kThreads + 1;
      line = cache.line_of(keys[u]);
      if (line < 0) update(keys[u], base + value);
      else if (Kind == Combined::count) atomicAdd(gathered + line, value);
      else atomicMax(gathered + line, value);
    }
  }
  __syncthreads();
  if (per_block <= kThreads) {  // a thread has used one line at most, and a sweep would wait for memory at each step
    if (const unsigned value = line < 0 ? 0 : atomicExch(gathered + line, 0)) update(cache.owners[line], base + value);
    return;
  }
  for (line = threadIdx.x; line < KeyCache::kLines; line += kThreads) {
    if (gathered[line] != 0) update(cache.owners[line], base + gathered[line]);
  }
}

/// Calls `update(key, value)` for sets of visits to one key that together cover them all, from many threads at once.
/// A caller who knows that some number of consecutive visits have keys that fit the cache passes it as `local`.
template <Combined Kind, class Update>
void combine_visits(Cuda launch, const KeyedVisits& visits, const Update& update, std::int64_t local = 0) {
  using namespace combining;
  const std::int64_t share = visits.size / (kBlocksPerMultiprocessor * device_limits().multiprocessors) + 1;
  const std::int64_t most =
      local >= kKeysInFlight * kThreads ? std::min<std::int64_t>(local, kMaxPerBlock) : kMaxPerBlock;
  const auto per_block = static_cast<int>(std::min(round_up(share, kThreads), most));
  launch_kernel(launch, combine_kernel<Kind, Update>, {ceil_div(visits.size, per_block), kThreads}, visits, per_block,
                update);
}

}  // namespace ndops::detail
