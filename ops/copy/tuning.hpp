// The copy family's tuning constants.
//
// The GPU's were chosen on an H100, and the CPU's on two cores of an AMD EPYC with AVX2,
// with the benchmark's transpose-* workloads and its `slices` suite.
#pragma once

#include <cstdint>

namespace ndops::detail::copying {

// The GPU.

inline constexpr int kThreads = 256;
/// For the tiled kernel with few registers, of which more blocks fit, and for the other.
inline constexpr int kSmallTileBytes = 32 << 10, kLargeTileBytes = 56 << 10;
/// Narrow elements gain from moving in groups only if both sides have rows this long.
inline constexpr int kLongRow = 96;
/// Along each side of a block of squares.
inline constexpr int kMinSquares = 8;
/// A run of memory this long is read or written at full speed.
inline constexpr int kEfficientRunBytes = 256;
/// An array this small is served from cache in any order, so it is not transposed for another kernel's sake.
inline constexpr std::int64_t kMaxCachedElements = 1 << 16;

// The CPU.

/// The side of a tile that is transposed, and the size of one that is not.
inline constexpr std::int64_t kCrossedSideBytes = 256, kPlainTileBytes = 1 << 16;
/// A transpose this large gains by passing through blocks, if the source's lines conflict in the cache.
inline constexpr std::int64_t kMinConflictingBytes = 2 << 20;

}  // namespace ndops::detail::copying
