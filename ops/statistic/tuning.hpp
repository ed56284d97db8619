// The statistic family's tuning constants.
//
// They were chosen on an H100, with the benchmark's stat/rolling-* workloads at several windows. They group terms, so
// they change the last bits of float results.
#pragma once

namespace ndops::detail::statistic {

/// A thread's elements of a tile: as many States as fit its registers. That far apart, an odd number, the threads of a
/// warp are in different banks.
constexpr int tile_chunk(int state_bytes) { return state_bytes <= 8 ? 13 : 9; }
/// A tile takes up to this many neighbouring columns.
inline constexpr int kTileColumns = 8;
/// It has the fewest threads, from this number, with which each column holds that many windows.
inline constexpr int kMinTileThreads = 128;
inline constexpr int kWindowsPerTile = 4;
/// Tiles overlap, and overhang the array. They beat visits while it is at least this percentage of their area.
inline constexpr int kMinPercentOfTiles = 50;

}  // namespace ndops::detail::statistic
