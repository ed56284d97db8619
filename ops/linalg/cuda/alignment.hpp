// What cuBLAS's fast kernels for 16-bit floats ask of a matrix.
#pragma once

#include "ops/engine/views.hpp"
#include "ops/linalg/helpers.hpp"

namespace ndops::detail {

/// The 16-bit floats in 16 bytes.
inline constexpr int kAlignedHalves = 8;

/// Whether BLAS can address the matrices, and each of their rows, or columns, starts and ends on 16 bytes.
inline bool has_aligned_lines(const Operand& matrices) {
  const std::optional<BlasMatrix> blas = as_blas(matrices);
  if (!blas) return false;
  std::int64_t steps = blas->pitch | matrices.shape()[blas->transposed ? -2 : -1];
  for (int axis = 0; axis < matrices.rank() - 2; ++axis)
    steps |= broadcast_stride(matrices.layout, axis, matrices.rank());
  return steps % kAlignedHalves == 0 && is_aligned(matrices, 2 * kAlignedHalves);
}

}  // namespace ndops::detail
