// The index family's tuning constants for the GPU, chosen on an H100 with the benchmark's index/* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail::indexing {

/// The threads of a block that gathers rows; and of one that gathers elements, and how many each of those loads at
/// once.
inline constexpr int kGatherThreads = 256, kElementGatherThreads = 128, kGathersInFlight = 4;
/// Unaligned rows of at least this size are gathered by tiles, with that many elements for each thread.
inline constexpr int kMinGatheredBytes = 16, kRowElementsInFlight = 16;

/// A put keeps a winner for every place if there are no more than this many places for each index.
inline constexpr std::int64_t kPlacesPerIndex = 32;

// scatter_add by a sort.

/// The sorted indices that a thread sums, and how many of them it loads at once.
inline constexpr int kChunk = 32, kAdditionsInFlight = 8;

// scatter_add by exact accumulators.

/// Wider slices are sorted: the first limit is for one bucket, and the second for several.
inline constexpr std::int64_t kMaxDirectColumns = 64, kMaxPartitionedColumns = 16;
/// Partitioning pays for up to this many places, and for that many more with each term.
inline constexpr std::int64_t kFewPlaces = 1 << 20, kPlacesPerTerm = 12;
inline constexpr int kSumThreads = 1024;
/// A partitioning thread has counters for this many buckets. From that many buckets, tiles are twice as large, which
/// keeps segments from getting very short.
inline constexpr int kBucketsPerThread = 4, kManyBuckets = 1024;
inline constexpr int kMaxBuckets = kBucketsPerThread * kSumThreads;
/// Heavy buckets are cut into about this many tasks in all, of at least that many terms.
inline constexpr int kSplitTasks = 528, kMinTaskTerms = 8192;
/// The segments that a task lists at a time.
inline constexpr int kSegmentBatch = 4096;

}  // namespace ndops::detail::indexing
