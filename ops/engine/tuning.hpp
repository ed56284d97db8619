// The engines' tuning constants.
//
// The GPU's were chosen on an H100, and the CPU's on two cores of an AMD EPYC with AVX2. Each section names the
// benchmark's workloads, or its suites, that time it. Those that group terms change the last bits of float results.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ndops::detail {

// Maps on the GPU: add-same, add-row, cast-f32-f16 and map/*. Visits: index/*.
namespace mapping {

inline constexpr int kThreads = 256;
/// The halves of a long row meet on a cache line.
inline constexpr int kPacksPerLine = 8;
/// Shorter rows are joined. The second limit is for rows of whole packs.
inline constexpr int kMinRow = 4096, kMinWholePacks = 16;
/// The threads along a row of a tile. Narrow elements need more rows to fill a sector.
constexpr int tile_width_for(int per_pack) { return per_pack > 4 ? 4 : 8; }

}  // namespace mapping
inline constexpr int kVisitThreads = 256;

// Walks over an output on the GPU: join/*.
namespace walking {
inline constexpr int kThreads = 256, kPacksInFlight = 4, kPacksPerBlock = kThreads * kPacksInFlight;
}

// Visits that are combined by key on the GPU: index/bincount-* and index/put-along-*.
namespace combining {

/// The lines are a prime number, so that keys at any regular stride spread over them.
inline constexpr int kThreads = 512, kKeysInFlight = 4, kCacheLines = 4093;
/// A block takes as many visits as leave this many blocks for each multiprocessor, up to a limit.
inline constexpr int kBlocksPerMultiprocessor = 4, kMaxPerBlock = 1 << 15;

}  // namespace combining

// Copies of tiles on the GPU: transpose-*, and the `slices` suite.
namespace tile_copy {

/// Accesses that a thread keeps in flight.
inline constexpr int kInFlight = 8;
/// A row of narrow elements moves in groups only if it has this many.
inline constexpr int kMinGroups = 8;

}  // namespace tile_copy

// Tiles along an axis on the GPU: cumsum-*, and the `slices` suite.
namespace axis_tiling {

inline constexpr int kThreads = 256;
/// For elements of `size` bytes. With more blocks the kernels would spill registers, and shared memory leaves no cache
/// to catch those.
constexpr int blocks_per_multiprocessor(int size) { return size < 4 ? 3 : 4; }
/// The most shared memory that lets that many blocks fit, as an odd number of words a thread: that far apart, the
/// threads of a warp are in different banks. A scan also keeps two states a thread, and those of over 8 bytes shrink
/// the tile.
constexpr int tile_bytes(int size, int state_size) {
  return kThreads * ((size < 4 ? 65 : 49) - 2 * (std::max(state_size - 8, 0) / 4)) * 4;
}
/// A tile of split slices takes the output's rows whole up to the first size, and otherwise in strips of the second.
inline constexpr int kWholeRowBytes = 680, kStripBytes = 256;
/// The least that a tile of whole slices takes of the output's rows, and of the input's if they run along `outer`.
inline constexpr int kMinRowBytes = 128, kMinAcross = 16;
/// With shorter runs in global memory, transposing the input first costs less.
inline constexpr int kMinGoodRunBytes = 48;

}  // namespace axis_tiling

// Reductions on the GPU: sum-*, argmax-classes and ismax-*.
namespace reducing {

inline constexpr int kThreads = 256;
/// Loads that a thread makes, of elements and of packs: at least enough to keep memory busy, and at most so many that
/// the last blocks to run leave the GPU idle.
inline constexpr int kMinElements = 16, kMaxElements = 128, kMinPacks = 4, kMaxPacks = 16;
/// The fastest axis is reduced first if it is this long.
inline constexpr int kLongEnough = 256;
/// Given this many short slices, a thread reduces that many whole ones.
inline constexpr std::int64_t kManySlices = 1 << 16;
inline constexpr int kSlicesPerThread = 8;
/// From this size, the elements before and after a slice's aligned packs cost little.
inline constexpr int kLongSliceBytes = 768;
/// Reading this much for each result hides a scattered write.
inline constexpr int kHeavyTadBytes = 1024;

}  // namespace reducing

// Tiles on the CPU: add-*, cast-f32-f16 and transpose-*.

/// Several tiles of this size fit L1 together.
inline constexpr std::int64_t kTileBytes = 8192;
/// The rows of a tile that an operand runs across.
inline constexpr std::int64_t kCrossedRows = 16;
/// Rows shorter than this are not worth a call each.
inline constexpr int kShortRowBytes = 32;
/// Lines that are a multiple of this apart fall in few sets of the cache.
inline constexpr int kConflictingBytes = 1024;

// Blocks on the CPU, which fit L2: map/add-both-transposed, map/outer-difference and transpose-*.

/// The elements of each run that a block reads, and the bytes of each that it writes.
inline constexpr std::int64_t kBlockWidth = 512, kBlockHeightBytes = 512;
/// Tiles serve an array with a shorter side, or with fewer elements.
inline constexpr std::int64_t kMinBlockSide = 32, kMinBlockedSize = 1 << 16;
/// An output this large does not stay in cache, so it takes non-temporal stores. Those pay sooner if it is transposed
/// into long rows.
inline constexpr std::int64_t kUncachedBytes = 24 << 20, kMinStreamedBlocksBytes = 8 << 20, kMinStreamedRowBytes = 1024;

// Reductions on the CPU: sum-* and argmax-classes.

/// TADs are cut into parts until there are this many tasks, of at least that many elements.
inline constexpr std::int64_t kEnoughTasks = 256, kMinPerPart = 1 << 16;
/// Neighbouring TADs advance together in vectors if there are this many.
inline constexpr std::int64_t kMinAbreast = 4;
/// The elements that a task reads at a stretch, of TADs whose runs alternate: reduce/mean-channels.
inline constexpr std::int64_t kAlternatingStretch = 1 << 14;

}  // namespace ndops::detail
