// Views of operands that several families take.
#pragma once

#include <ndops/launch.hpp>

namespace ndops::detail {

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

}  // namespace ndops::detail
