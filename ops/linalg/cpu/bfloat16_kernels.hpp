// The micro-kernels of the packed bfloat16 GEMM.
#pragma once

#include <cstdint>

namespace ndops::detail::multiplying {

/// A square of a or of b, as pairs of elements that are neighbours along the depth. Those of a lie by row and then by
/// depth, and those of b by depth and then by column.
struct alignas(64) PackedBlock {
  static constexpr int kSide = 32, kPairs = kSide / 2;
  std::uint32_t pairs[kSide * kPairs];
};

/// Multiplies a panel of a, which is `blocks` deep, by `panels` panels of b. The squares of c go side by side.
using MicroKernel = void(float* c, const PackedBlock* a, const PackedBlock* b, std::int64_t blocks,
                         std::int64_t panels);

/// The best for this CPU, or null if it has none.
MicroKernel* bfloat16_kernel();

}  // namespace ndops::detail::multiplying
