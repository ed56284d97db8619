// The linalg family's tuning constants for the CPU, chosen with the benchmark's everyday `matmul` workloads.
#pragma once

#include <cstdint>

namespace ndops::detail::multiplying {

/// A b of up to this many elements is not worth a call of BLAS.
inline constexpr std::int64_t kMaxSmallMatrix = 256;
/// Nor are this many dot products; nor those of a matrix with up to kMaxVectors, given that much depth for each.
inline constexpr std::int64_t kMaxDots = 64, kMaxVectors = 8, kDepthPerVector = 32;
/// Deeper sums go to BLAS, which loses fewer digits by adding them in blocks.
inline constexpr std::int64_t kMaxDepth = 1 << 16;
/// The rows of b that are read side by side, and the least and the most of each that one task takes.
inline constexpr std::int64_t kAxpyRows = 8, kMinAxpyColumns = 64, kMaxAxpyColumns = 2048;
/// The packed GEMM pads each extent to 32, so it wants the depth and one other extent to be at least this.
inline constexpr std::int64_t kMinPackedExtent = 16;
/// One of its tasks takes up to this many panels of b, so long as they fit this part of L2.
inline constexpr std::int64_t kMaxPanelsPerTask = 8, kPanelBytesPerTask = 512 << 10;
/// A linear layer's task takes up to this many rows of x, and packs this much of the weight at a time. These were
/// chosen on an AMD EPYC with AVX-512, with the benchmark's `minilm` and `gpt2`.
inline constexpr std::int64_t kMaxPanelRows = 384, kPanelColumns = 64, kPanelDepth = 384;

}  // namespace ndops::detail::multiplying
