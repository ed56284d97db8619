// The GPU's tuning constants for images, chosen on an H100 with layer/* and ResNet-18.
#pragma once

#include <cstdint>

namespace ndops::detail::imaging {

/// A visit may take this many pixels of a column, which share the cost of finding their place.
inline constexpr int kStrip = 4;

/// cuDNN's float32 engines do not split a window's terms among blocks, so with up to this many pixels, of at least that
/// many terms, im2col and cuBLAS are faster.
inline constexpr std::int64_t kMaxPixelsByColumns = 256, kMinDepthByColumns = 1024;
/// From this many multiplications on, cuDNN may convolve float32 by a transform.
inline constexpr double kMinTransformedProducts = 1 << 30;

}  // namespace ndops::detail::imaging
