// The GPU's tuning constants for attention, chosen on an H100 with layer/attention-* and the models.
#pragma once

#include <cstdint>

namespace ndops::detail::attending {

/// Up to this many queries of a head go without tiles, and so without a plan of cuDNN's for each length.
inline constexpr std::int64_t kMaxDecodedQueries = 16;
/// A job of up to this many multiplications does too, since tiles would not fill the GPU; on tensor cores, up to that
/// many.
inline constexpr double kMaxDecodedProducts = 1 << 26, kMaxMmaProducts = 1 << 28;

/// Decoding splits the keys into parts until there are this many blocks, or that many on tensor cores, within the other
/// two limits.
inline constexpr std::int64_t kEnoughBlocks = 2048, kEnoughMmaBlocks = 512, kMinKeysPerPart = 256, kMaxParts = 128;
/// How many tiles a block looks over for those to redo.
inline constexpr int kCheckedTiles = 16;

}  // namespace ndops::detail::attending
