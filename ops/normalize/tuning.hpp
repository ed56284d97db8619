// The normalize family's tuning constants, chosen on an H100 with the benchmark's softmax-vocab, reduce/softmax-* and
// layer/*-norm workloads.
#pragma once

#include <cstdint>

namespace ndops::detail::normalizing {

inline constexpr int kMaxRowThreads = 1024, kRowPacksInFlight = 4;
/// A row of up to this many packs is loaded in one batch, since its block is too small to hide a second.
inline constexpr int kMaxOneBatchPacks = 512;
/// A row of up to this size gets a block if it is too long for a tile, or if there are no more than kFewRows.
inline constexpr int kMaxRowBytes = 1 << 20, kFewRows = 1024;

inline constexpr int kTileThreads = 256, kSoftmaxTileBytes = 32 << 10;
/// The most elements of a tile's row that a lane takes, and so that a warp does.
inline constexpr int kMaxPerLane = 16, kMaxTiledLength = 32 * kMaxPerLane;
/// The bank conflicts that global memory's time hides, for each byte of an element.
inline constexpr int kConflictsPerByte = 2;

}  // namespace ndops::detail::normalizing
