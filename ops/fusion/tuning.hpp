// The fused kernels' tuning constants on the GPU, chosen on an H100 with chain/*. Those of folds group terms, so they
// change the last bits of float sums.
#pragma once

#include <cstdint>

namespace ndops::detail::fusion {

/// A thread takes this many packs of a TAD before more threads share it, and that many before more blocks do.
inline constexpr std::int64_t kPacksPerThread = 4, kStepsPerPart = 16;
/// One thread folds a whole TAD of up to this length, beside those of its pack's other positions.
inline constexpr std::int64_t kShortTad = 8;
/// TADs are cut into parts until there are this many blocks.
inline constexpr std::int64_t kEnoughBlocks = 8192;
/// Where a kernel goes over a row several times, a thread takes only this many packs, so that the rows stay in L1.
inline constexpr std::int64_t kRereadPacks = 2;
/// A map whose packs jump is bound by instructions, so a block takes up to this many tiles while there are enough
/// blocks.
inline constexpr std::int64_t kJumpingSteps = 4;
/// An axis of this extent fills enough tiles to be a row by itself.
inline constexpr std::int64_t kLongRow = 4096;
/// An input of up to this many elements stays in L1, so its layout does not choose how packs are arranged.
inline constexpr std::int64_t kCachedInput = 4096;

}  // namespace ndops::detail::fusion
