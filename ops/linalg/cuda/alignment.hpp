// What cuBLAS's fast kernels for 16-bit floats ask of a matrix.
#pragma once

#include "ops/engine/views.hpp"
#include "ops/linalg/helpers.hpp"

namespace ndops::detail {

/// The 16-bit floats in 16 bytes.
inline constexpr int kAlignedHalves = 8;

/// Whether BLAS can address the matrices, and each of their rows, or columns, starts on a multiple of `elements`.
inline bool has_aligned_starts(const Operand& matrices, int elements = kAlignedHalves) {
  const std::optional<BlasMatrix> blas = as_blas(matrices);
  if (!blas) return false;
  std::int64_t steps = blas->pitch;
  for (int axis = 0; axis < matrices.rank() - 2; ++axis)
    steps |= broadcast_stride(matrices.layout, axis, matrices.rank());
  return steps % elements == 0 && is_aligned(matrices, std::int64_t{2} * elements);
}

/// Whether each starts and ends on 16 bytes.
inline bool has_aligned_lines(const Operand& matrices) {
  return has_aligned_starts(matrices) && matrices.shape()[is_by_columns(matrices) ? -2 : -1] % kAlignedHalves == 0;
}

inline bool is_aligned_product(const Operand& out, const Operand& a, const Operand& b) {
  return has_aligned_lines(out) && has_aligned_lines(a) && has_aligned_lines(b);
}

/// How many elements `multiply_padded` would copy, if it takes this product.
std::optional<std::int64_t> elements_to_pad(const Operand& out, const Operand& a, const Operand& b);

/// A copy whose rows, or columns, each start on 16 bytes.
Operand with_aligned_starts(Cuda launch, const Operand& matrices);

}  // namespace ndops::detail
