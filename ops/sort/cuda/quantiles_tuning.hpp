// The tuning constants of the GPU's quantiles and ranks. None changes a result.
//
// They were chosen on an H100, with the benchmark's stat/* workloads at several shapes.
#pragma once

namespace ndops::detail::selecting {

// Choosing an algorithm.

/// More quantiles than this take a sort.
inline constexpr int kMaxQuantiles = 15;
/// A thread sorts a row from this length, if it has more than that many elements for each quantile.
inline constexpr int kMinSortedByThread = 9;
inline constexpr int kElementsPerQuantile = 4;
/// Brackets beat a sort from this length, while their scratch is within this percentage of the row.
inline constexpr int kMinBracketedLength = 20000;
inline constexpr int kMaxBracketedPercent = 90;
/// They beat a counting sort of 16-bit keys for up to this many quantiles, and never one of bytes.
inline constexpr int kMaxQuantilesIfCounted = 3;
/// A block ranks a row from this length.
inline constexpr int kMinRankedLength = 320;

// The brackets.

/// A larger sample leaves fewer candidates, but a single block selects in it.
inline constexpr int kMinBracketSample = 1024;
inline constexpr int kMaxBracketSample = 65536;
/// The radix select on the candidates is cut into this many parts for each multiprocessor, of at least that many keys.
inline constexpr int kPartsPerMultiprocessor = 2;
inline constexpr int kMinKeysPerPart = 8192;

}  // namespace ndops::detail::selecting
