// Partitions the terms of a scatter_add by bucket, and shares the buckets out as tasks.
//
// A bucket is a range of places that fits one block's accumulators. A segment is the terms that one tile has for one
// bucket. The directory says where each segment ends in its tile.
#pragma once

#include "ops/index/cuda/terms.cuh"
#include "ops/index/cuda/tuning.hpp"

namespace ndops::detail::indexing {

template <class T>
inline constexpr int kQuadsPerThread = 16 / sizeof(T);

template <class T>
struct Partitioned {
  int tiles, tile_terms, buckets, slot_bits;
  /// Each tile's terms by bucket, and their slots there.
  T* values;
  std::uint16_t* slots;
  /// The directory as [tiles, buckets], and transposed.
  std::uint16_t *ends_by_tile, *ends_by_bucket;
};

/// One of a bucket's `parts`: its segments in the tiles whose number is `part` modulo `parts`.
struct alignas(8) Task {
  std::uint16_t bucket, part, parts;
  /// Where its totals go, if the bucket has several parts.
  std::uint16_t table;
};

struct Tasks {
  /// The terms in each bucket and all before it.
  unsigned terms_through[kMaxBuckets];
  unsigned count, split_count;
  Task all[kMaxBuckets + kSplitTasks];
  /// The first task of each bucket that has several.
  Task splits[kSplitTasks / 2];
};

// An unstable counting sort of each tile, in shared memory. The tile is written back in one piece, so there is no
// histogram pass, no block waits for another, and no bucket can overflow. The order within a segment varies, but its
// contents do not. Spare counters are replicas, chosen by lane.
template <class T>
__global__ void __launch_bounds__(kSumThreads)
    partition_tiles(const __grid_constant__ Terms terms, const Partitioned<T> to, int replica_bits) {
  T* values = dynamic_shared<T>();
  auto* slots = reinterpret_cast<std::uint16_t*>(values + to.tile_terms);
  auto* cursors = reinterpret_cast<unsigned*>(slots + to.tile_terms);
  const unsigned first = blockIdx.x * to.tile_terms, replica = threadIdx.x & ((1 << replica_bits) - 1);
  const auto cursor_of = [&](unsigned key) { return cursors + (key >> to.slot_bits << replica_bits | replica); };
  static_assert(kBucketsPerThread == 4);
  uint4& own_cursors = reinterpret_cast<uint4*>(cursors)[threadIdx.x];

  own_cursors = {};
  __syncthreads();
  Quad<T> quads[kQuadsPerThread<T>];
  terms.load_tile(first, quads);
#pragma unroll
  for (int q = 0; q < kQuadsPerThread<T>; ++q) {
    merge_runs(quads[q]);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (quads[q].keys[i] != kNoKey) atomicAdd(cursor_of(quads[q].keys[i]), 1);
    }
  }
  __syncthreads();

  const uint4 counts = own_cursors;
  const auto [start, count] = block_exclusive_sum(counts.x + counts.y + counts.z + counts.w);
  own_cursors = {start, start + counts.x, start + counts.x + counts.y, start + counts.x + counts.y + counts.z};
  __syncthreads();

#pragma unroll
  for (int q = 0; q < kQuadsPerThread<T>; ++q) {
    const Quad<T>& quad = quads[q];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (quad.keys[i] == kNoKey) continue;
      const unsigned rank = atomicAdd(cursor_of(quad.keys[i]), 1);
      values[rank] = quad.values[i];
      slots[rank] = quad.keys[i] & ((1 << to.slot_bits) - 1);
    }
  }
  __syncthreads();

  const auto copy = [](void* global, const void* shared, unsigned bytes) {
    for (unsigned i = threadIdx.x; i * kPackBytes < bytes; i += blockDim.x)
      static_cast<uint4*>(global)[i] = static_cast<const uint4*>(shared)[i];
  };
  copy(to.values + first, values, count * sizeof(T));
  copy(to.slots + first, slots, count * sizeof(std::uint16_t));
  for (int bucket = threadIdx.x; bucket < to.buckets; bucket += blockDim.x)
    to.ends_by_tile[std::int64_t{blockIdx.x} * to.buckets + bucket] = cursors[((bucket + 1) << replica_bits) - 1];
}

inline constexpr int kDirectorySide = 64, kDirectoryThreads = 256;

// A tiled transpose of the directory, so that a bucket reads its segments' bounds coalesced. Summing the ends over the
// tiles gives the running totals of the buckets' sizes on the way.
template <class T>
__global__ void __launch_bounds__(kDirectoryThreads) transpose_directory(const Partitioned<T> in, Tasks* tasks) {
  __shared__ std::uint16_t square[kDirectorySide][kDirectorySide + 2];
  const int across = ceil_div(in.buckets, kDirectorySide), x = threadIdx.x % kDirectorySide;
  const int first_tile = blockIdx.x / across * kDirectorySide, first_bucket = blockIdx.x % across * kDirectorySide;
  constexpr int kStep = kDirectoryThreads / kDirectorySide;
  unsigned sum = 0;
#pragma unroll
  for (int step = 0; step < kDirectorySide; step += kStep) {
    const int y = step + threadIdx.x / kDirectorySide, tile = first_tile + y, bucket = first_bucket + x;
    const bool exists = tile < in.tiles && bucket < in.buckets;
    sum += square[y][x] = exists ? in.ends_by_tile[std::int64_t{tile} * in.buckets + bucket] : 0;
  }
  if (sum != 0) atomicAdd(tasks->terms_through + first_bucket + x, sum);
  __syncthreads();
#pragma unroll
  for (int step = 0; step < kDirectorySide; step += kStep) {
    const int y = step + threadIdx.x / kDirectorySide, tile = first_tile + x, bucket = first_bucket + y;
    if (tile < in.tiles && bucket < in.buckets)
      in.ends_by_bucket[std::int64_t{bucket} * in.tiles + tile] = square[x][y];
  }
}

// Load balancing by a prefix sum, in one block. An empty bucket gets no task, and a heavy one gets several.
template <class T>
__global__ void __launch_bounds__(kSumThreads) plan_tasks(const Partitioned<T> in, Tasks* tasks) {
  const unsigned task_terms = max(tasks->terms_through[in.buckets - 1] / kSplitTasks + 1, kMinTaskTerms);
  // One sum counts the tasks, the tables and the split buckets, in 16 bits each.
  const auto counts = [](std::uint64_t parts) { return parts > 1 ? parts | parts << 16 | 1ULL << 32 : parts; };
  std::uint16_t parts[kBucketsPerThread] = {};
  std::uint64_t own = 0;
#pragma unroll
  for (int i = 0; i < kBucketsPerThread; ++i) {
    const int bucket = kBucketsPerThread * threadIdx.x + i;
    if (bucket >= in.buckets) continue;
    const unsigned terms = tasks->terms_through[bucket] - (bucket > 0 ? tasks->terms_through[bucket - 1] : 0);
    if (terms > 0) parts[i] = min(max(terms / task_terms, 1), in.tiles);
    own += counts(parts[i]);
  }
  auto [before, total] = block_exclusive_sum(own);
#pragma unroll
  for (int i = 0; i < kBucketsPerThread; ++i) {
    Task task{static_cast<std::uint16_t>(kBucketsPerThread * threadIdx.x + i), 0, parts[i],
              static_cast<std::uint16_t>(before >> 16)};
    if (task.parts > 1) tasks->splits[before >> 32] = task;
    for (; task.part < task.parts; ++task.part, ++task.table) tasks->all[(before & 0xFFFF) + task.part] = task;
    before += counts(parts[i]);
  }
  if (threadIdx.x != 0) return;
  tasks->count = total & 0xFFFF;
  tasks->split_count = total >> 32;
}

}  // namespace ndops::detail::indexing
