// The ragged family's tuning constants. The GPU's are for an H100, and the benchmark's ragged/* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail::ragged {

/// In a load-balanced search: a block's threads, and the steps of each. An odd number avoids bank conflicts.
inline constexpr int kThreads = 256, kStepsPerThread = 15, kTileSteps = kThreads * kStepsPerThread;

// Folds.

/// A block's threads, and the most elements of a vector that each folds at a time, which is odd.
inline constexpr int kFoldThreads = 128, kChunk = 15;
/// The blocks on a multiprocessor.
inline constexpr int kFoldBlocks = 9, kWideFoldBlocks = 8, kCostlyFoldBlocks = 6;
/// Rows that are no longer than this need not be cut.
inline constexpr int kShortChunk = 8;
/// A vector's tiles are as long as leaves this many, within these limits.
inline constexpr std::int64_t kVectorTiles = 1 << 13, kMinVectorSteps = 256, kMaxVectorSteps = 1920;
/// Down the columns of a matrix, tiles are as long as leaves this many threads, within these limits.
inline constexpr std::int64_t kColumnThreads = 1 << 18, kMinColumnSteps = 32, kMaxColumnSteps = 1024;

// Sorts.

/// A block sorts 32 keys for each thread at a time. It has fewer threads where shared memory is short.
inline constexpr int kMaxSortThreads = 256;
/// Tiles are as long as leaves this many, within these limits.
inline constexpr std::int64_t kSortTiles = 1 << 11, kMinSortSteps = 1024, kMaxSortSteps = 24576;
/// Up to this length a run is sorted by enumeration.
inline constexpr int kMaxEnumeratedRun = 8;
/// Phases of odd-even transposition to try on keys whose leading digits tie, before a radix sort takes over.
inline constexpr int kMaxOddEvenPhases = 16;
/// It takes over at once if a thread has keys out of order among this many ties.
inline constexpr int kCrowdedTies = 30;
/// In the merges of long rows: a block's threads, the keys that it merges at a time, and the blocks on a
/// multiprocessor.
inline constexpr int kMergeThreads = 128, kMergeTile = 2048, kMergeBlocks = 8;
inline constexpr unsigned kMergeWaitNanoseconds = 200;

// top_k.

/// A block's threads, and the steps that a warp takes.
inline constexpr int kSelectionThreads = 64, kSelectionSteps = 4096;
/// The loads that a thread has in flight, and how many it has once half that many would reach the end of the row.
inline constexpr int kSelectionLoads = 16, kFewSelectionLoads = 4;

// The CPU.

/// The elements in one of the CPU's tiles, and the most columns that it takes at once.
inline constexpr std::int64_t kCpuTile = 4096, kCpuColumns = 32;
/// The CPU sorts a longer row with all its threads.
inline constexpr std::int64_t kMaxThreadRow = 1 << 16;

}  // namespace ndops::detail::ragged
