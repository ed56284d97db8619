// The linalg family's tuning constants for the GPU, chosen on an H100 with the benchmark's matmul/* workloads.
#pragma once

#include <cstdint>

namespace ndops::detail {

/// In a batch, products of up to this many multiplications and this depth go without cuBLAS.
inline constexpr std::int64_t kMaxTinyProduct = 2048, kMaxTinyDepth = 32;
inline constexpr int kTinyProductsPerThread = 4;
/// Our GEMV first copies the vector, which a matrix of fewer rows, or of fewer elements, would not repay.
inline constexpr std::int64_t kMinGemvRows = 256, kMinGemvElements = 1 << 25;
/// With fewer multiplications than this for each element, unaligned matrices of 16-bit floats take our own kernel. With
/// as many for each element that must be copied, and the second number in all, they are padded for cuBLAS.
inline constexpr std::int64_t kComputeBoundWork = 192, kMinPaddedWork = std::int64_t{1} << 31;
/// Our kernel takes aligned matrices only in place of small calls of cuBLAS, and with less work than this for each
/// element.
inline constexpr std::int64_t kMaxAlignedMmaWork = 96;
/// It does not split the depth among blocks. So past the first depth it needs a tile for each so much of it, or enough
/// tiles to fill the GPU.
inline constexpr std::int64_t kShallowDepth = 256, kDepthPerTile = 2, kTilesToFill = 768;
/// It first aligns a factor if the product has this many elements, and that many for each of the factor's.
inline constexpr std::int64_t kMinElementsToCopy = 1 << 24, kElementsPerCopied = 16;
/// A smaller factor than this is better left unaligned, because those loads hit L1, which asynchronous copies bypass.
inline constexpr std::int64_t kMinCopiedFactor = 8192;
/// Results with no side over this would leave three quarters of its tile empty.
inline constexpr std::int64_t kMaxSmallSide = 32;
/// A batch is copied if it would take more calls of cuBLAS than this, and if for each of them the product and the copy
/// together move fewer bytes than that. The GPU moves those in the time that the host takes for a call.
inline constexpr std::int64_t kFewGemms = 4, kBytesPerGemm = 28 << 20;

}  // namespace ndops::detail
