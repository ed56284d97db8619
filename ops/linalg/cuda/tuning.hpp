// The linalg family's tuning constants for the GPU, chosen on an H100 with the benchmark's matmul/* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail {

/// In a batch, products of up to this many multiplications and this depth go without cuBLAS.
inline constexpr std::int64_t kMaxTinyProduct = 2048, kMaxTinyDepth = 32;
inline constexpr int kTinyProductsPerThread = 4;
/// Our GEMV first copies the vector, which a matrix of fewer rows, or of fewer elements, would not repay.
inline constexpr std::int64_t kMinGemvRows = 256, kMinGemvElements = 1 << 25;
/// Matrices of 16-bit floats are padded if the product has this many multiplications, and that many for each element
/// that is copied.
inline constexpr std::int64_t kMinPaddedWork = std::int64_t{1} << 31, kWorkPerPaddedElement = 48;
/// A batch is copied if it would take more calls of cuBLAS than this, and if for each of them the product and the copy
/// together move fewer bytes than that. The GPU moves those in the time that the host takes for a call.
inline constexpr std::int64_t kFewGemms = 4, kBytesPerGemm = 28 << 20;

}  // namespace ndops::detail
