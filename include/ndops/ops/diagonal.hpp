// The diagonals of the matrices in the last two axes.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct DiagonalOptions {
  /// Positive is above the main diagonal.
  std::int64_t offset = 0;
};

/// `x` with its diagonals replaced. In place, it touches nothing else.
NDArray matrix_set_diag(const NDArray& x, Argument diagonal, const DiagonalOptions& options, const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray matrix_set_diag(
    const NDArray& x, Argument diagonal, const DiagonalOptions& options = {}) {
  return matrix_set_diag(x, diagonal, options, {});
}
/// Square matrices with the given diagonals, and zero elsewhere.
NDArray matrix_diag(const NDArray& diagonal, const DiagonalOptions& options = {}, const Call& call = {});
/// A copy of the diagonals. `NDArray::diagonal` gives a view.
NDArray matrix_diag_part(const NDArray& x, const DiagonalOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
