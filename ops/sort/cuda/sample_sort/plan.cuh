// What the sample sort's kernels share: their shapes, and the tables that they leave for each other.
#pragma once

#include "ops/engine/cuda/pack.cuh"
#include "ops/sort/cuda/onesweep.cuh"
#include "ops/sort/cuda/sample_sort/interpolation_sort.cuh"
#include "ops/sort/cuda/sample_sort/row_io.cuh"
#include "ops/sort/cuda/sample_sort/tuning.hpp"

namespace ndops::detail::sorting::sample_sort {

/// That one partition can make.
inline constexpr int kMaxFanOut = 1024;
inline constexpr int kClassifierCells = 4096;

/// Tells an item's bucket, or its sub-bucket. Interpolation gives a cell, and the cell gives the first bucket that it
/// can be in. If no cell holds much of the sample, that is the answer. Otherwise a binary search of splitters follows.
template <class Item>
struct alignas(kPackBytes) Classifier {
  std::uint16_t first_bucket[kClassifierCells];
  /// Padded, so that the search needs no bound.
  Item splitters[2 * kMaxFanOut];
  Interpolation<Item> interpolation;
  /// Without a search, `first_step` is 0.
  int buckets, first_step;

  /// An equality bucket holds only copies of the splitter before it, and so needs no sorting.
  __device__ __forceinline__ bool is_equality_bucket(int bucket) const {
    if constexpr (!kIsTriple<Item>) {
      if (first_step > 0 && bucket > 0) {
        const Item low = splitters[bucket - 1];
        return low == ~Item{} || (bucket < buckets - 1 && splitters[bucket] == low + 1);
      }
    }
    return false;
  }
};

/// A bucket's place in the output, and its tiles in the second partition. An equality bucket has none.
struct Bucket {
  unsigned start, size, first_tile, tiles;
};

/// A bucket is never brought together in memory. It is a list of runs, at most one from each tile, and none empty. Its
/// items before `end`, and after those of the previous run, lie at their number plus `shift`.
struct alignas(8) Run {
  unsigned end, shift;
};

/// What a block of the second partition gathers, from item `begin` of its bucket on, and where it writes them.
struct Tile {
  unsigned begin, first_run, last_run, offset;
  int bucket, count;
};

/// Neighbouring sub-buckets, which one block finishes. With no tiles, it is a stretch of one `repeated` item.
struct alignas(kPackBytes) Group {
  unsigned start, size, first_tile, offset;
  std::uint16_t tiles, first_sub_bucket, end_sub_bucket;
  Double repeated;
};

struct alignas(kPackBytes) Progress {
  /// The sample sort stops at once if onesweep will be quicker, and later if a sub-bucket is too large for a block.
  unsigned declined, overflowed;
  unsigned groups;
};

template <class Item>
struct Plan {
  static constexpr BlockShape kPartition = kPartitionShape<kItemBytes<Item>>, kFinish = kFinishShape<kItemBytes<Item>>;
  static constexpr int kTileItems = kPartition.threads * kPartition.items, kSubBucketPitch = kMaxFanOut + 16;
  static constexpr int kSamplingThreads = 1024, kSamplesPerThread = kIsTriple<Item> ? 13 : 15;
  using TileCounters = Counters<kPartition.threads, kPartition.counters>;
  using GroupSort = InterpolationSort<Item, kFinish.threads, kFinish.items, kFinish.counters>;
  using SampleSort = InterpolationSort<Item, kSamplingThreads, kSamplesPerThread, kClassifierCells>;
  /// The most that one block writes of an equality bucket.
  static constexpr unsigned kMaxRepeats = 1 << 16;

  RowIo<Item> io;
  int bucket_count;
  unsigned first_tiles, group_capacity;
  /// The tiles after the first partition, and after the second.
  ItemArray<Item> once, twice;
  /// [bucket, tile of `once`]: where the bucket starts in the tile.
  std::uint16_t* bucket_starts;
  /// [tile of `twice`, sub-bucket]: likewise.
  std::uint16_t* sub_bucket_starts;
  /// One for each bucket, and then the row's.
  Classifier<Item>* classifiers;
  Bucket* buckets;
  /// [bucket, up to `first_tiles`].
  Run* runs;
  Tile* tiles;
  Group* groups;
  Progress* progress;

  __device__ __forceinline__ Classifier<Item>& row_classifier() const { return classifiers[bucket_count]; }
};

/// Where a bucket's tiles start in `twice`. Each bucket has a warp's items to spare, so that all are aligned.
__host__ __device__ constexpr unsigned bucket_offset(unsigned start, int bucket) {
  return (start / kWarp + bucket) * kWarp;
}

}  // namespace ndops::detail::sorting::sample_sort
