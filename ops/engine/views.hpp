// Views of operands, and tests of them, that several families share.
#pragma once

#include <ndops/launch.hpp>

namespace ndops::detail {

/// Whether the first element's address is a multiple of `bytes`.
inline bool is_aligned(const Operand& array, std::int64_t bytes) {
  return reinterpret_cast<std::uintptr_t>(array.data) % bytes == 0;
}

/// A view of `count` places along an axis.
inline Operand narrowed(const Operand& array, int axis, std::int64_t first, std::int64_t count) {
  return array.view({array.shape().with(axis, count), array.layout.strides()}, first * array.layout.stride(axis));
}

/// A batch of matrices without the repeats that broadcasting made.
inline Operand distinct_matrices(const Operand& matrices) {
  Shape shape = matrices.shape();
  for (int axis = 0; axis < matrices.rank() - 2; ++axis) {
    if (matrices.layout.stride(axis) == 0) shape[axis] = 1;
  }
  return matrices.view({shape, matrices.layout.strides()});
}

/// A batch of matrices, each transposed.
inline Operand transposed_matrices(const Operand& matrices) {
  const auto swapped = [](const Dims& dims) { return dims.with(-1, dims[-2]).with(-2, dims[-1]); };
  return matrices.view({swapped(matrices.shape()), swapped(matrices.layout.strides())});
}

}  // namespace ndops::detail
