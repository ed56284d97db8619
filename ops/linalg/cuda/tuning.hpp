// The linalg family's tuning constants for the GPU, chosen on an H100 with the benchmark's matmul/* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail {

/// In a batch, products of up to this many multiplications and this depth go without cuBLAS.
inline constexpr std::int64_t kMaxTinyProduct = 2048, kMaxTinyDepth = 32;
/// A batch is copied to C order if it would take more calls of cuBLAS than this, each on fewer bytes than that.
inline constexpr std::int64_t kFewGemms = 4, kBytesPerGemm = 4 << 20;

}  // namespace ndops::detail
