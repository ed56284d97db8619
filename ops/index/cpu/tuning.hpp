// The index family's tuning constants for the CPU.
#pragma once

#include <cstdint>

namespace ndops::detail::indexing {

// scatter_add, on an AMD EPYC and on 16 cores of a Xeon, by the everyday workloads.

/// It sorts the indices if a slice has rows this long, or if the result has more places than this for each value.
inline constexpr std::int64_t kMinSortedWidth = 16, kPlacesPerValue = 4;
/// Long rows still go through tables if there would be this many.
inline constexpr std::int64_t kEnoughChunks = 16;
/// One thread counts up to this many indices, while they fit L2, sooner than several could sort them.
inline constexpr std::int64_t kMaxCounted = 1 << 17;
/// Sorted rows are prefetched this many ahead, a line of that many bytes at a time.
inline constexpr std::int64_t kRowsAhead = 8, kCacheLine = 64;
/// How many columns of a sorted slice are summed at once.
inline constexpr std::int64_t kSummedColumns = 512;
/// A chunk with a table of its own has at least this many values for each place, and this many in all.
inline constexpr std::int64_t kValuesPerPlace = 8, kMinChunk = 1 << 16;
inline constexpr std::int64_t kMaxChunks = 64;
/// Tables are a multiple of this many sums apart, so that threads share no cache line.
inline constexpr std::int64_t kTablePadding = 16;

}  // namespace ndops::detail::indexing
