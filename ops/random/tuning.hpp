// The random family's tuning constants, chosen on an H100 with the benchmark's map/random-* workloads.
#pragma once

namespace ndops::detail::drawing {

/// A block's threads, and the most elements of its tile. Both are powers of two.
inline constexpr int kDrawThreads = 256, kMaxDrawTile = 16 * kDrawThreads;
/// Tiles grow only while there are this many blocks, so that a small array is not left to a few threads.
inline constexpr int kMinDrawBlocks = 1024;

}  // namespace ndops::detail::drawing
