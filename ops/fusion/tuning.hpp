// The fused kernels' tuning constants on the GPU, which chain/* times. They follow those of the reduction engine, and
// have not been tuned on a GPU themselves. They group terms, so they change the last bits of float sums.
#pragma once

#include <cstdint>

namespace ndops::detail::fusion {

/// A thread takes this many packs of a TAD before more threads share it, and that many before more blocks do.
inline constexpr std::int64_t kPacksPerThread = 4, kStepsPerPart = 16;
/// TADs are cut into parts until there are this many blocks.
inline constexpr std::int64_t kEnoughBlocks = 8192;
/// The least threads along a row of a block that folds columns, so that a warp reads adjacent packs.
inline constexpr int kMinWidth = 32;

}  // namespace ndops::detail::fusion
