// The diagonals and the triangles of the matrices in the last two axes.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct DiagonalOptions {
  /// Positive is above the main diagonal.
  std::int64_t offset = 0;
};

/// Replaces a diagonal of each matrix in the last two axes. In place, it touches nothing else.
/// The result has the shape and dtype of `x`. `diagonal` broadcasts to the diagonals. NumPy's `fill_diagonal`.
NDArray matrix_set_diag(const NDArray& x, Argument diagonal, const DiagonalOptions& options, const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray matrix_set_diag(
    const NDArray& x, Argument diagonal, const DiagonalOptions& options = {}) {
  return matrix_set_diag(x, diagonal, options, {});
}
/// Square matrices with the last axis as a diagonal, and zero elsewhere.
/// [..., n] gives [..., m, m] of the same dtype, where m is n + |offset|. NumPy's `diag`, of a vector.
NDArray matrix_diag(const NDArray& diagonal, const DiagonalOptions& options = {}, const Call& call = {});
/// A copy of a diagonal of each matrix in the last two axes.
/// [..., rows, columns] gives [..., the diagonal's length], of the same dtype. `NDArray::diagonal` gives a view.
/// NumPy's `linalg.diagonal`.
NDArray matrix_diag_part(const NDArray& x, const DiagonalOptions& options = {}, const Call& call = {});

struct TriangleOptions {
  /// The last diagonal to keep: positive is above the main one.
  std::int64_t offset = 0;
};
/// The upper triangle of each matrix, and zero below.
/// The result has the shape and dtype of `x`. NumPy's `triu`.
NDArray triu(const NDArray& x, const TriangleOptions& options = {}, const Call& call = {});
/// The lower triangle of each matrix, and zero above.
/// The result has the shape and dtype of `x`. NumPy's `tril`.
NDArray tril(const NDArray& x, const TriangleOptions& options = {}, const Call& call = {});

struct MatrixBandPartOptions {
  /// How many diagonals to keep below the main one. A negative number keeps them all.
  Required<std::int64_t> lower{};
  /// The same above.
  Required<std::int64_t> upper{};
};
/// A band around the diagonal of each matrix, and zero elsewhere.
/// The result has the shape and dtype of `x`. In NumPy, `triu` of `tril`.
NDArray matrix_band_part(const NDArray& x, const MatrixBandPartOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
