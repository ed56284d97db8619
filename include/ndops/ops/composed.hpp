// Small conveniences over the elementwise ops.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct NanToNumOptions {
  /// What NaN becomes.
  double nan = 0;
  /// What +inf becomes. By default the dtype's highest finite number.
  std::optional<double> posinf{};
  /// What -inf becomes. By default its lowest.
  std::optional<double> neginf{};
};
/// x with its NaNs and infinities replaced.
/// The result has the shape and dtype of `x`. NumPy's `nan_to_num`.
NDArray nan_to_num(const NDArray& x, const NanToNumOptions& options = {}, const Call& call = {});

struct IscloseOptions {
  /// The tolerance, as a share of the magnitude of b.
  double rtol = 1e-5;
  /// A tolerance to add to that.
  double atol = 1e-8;
  /// Count two NaNs as close.
  bool equal_nan = false;
};
/// Whether a is within atol + rtol * |b| of b. An infinity is close only to itself.
/// The inputs broadcast, and the result is bool. NumPy's `isclose`.
NDArray isclose(Argument a, Argument b, const IscloseOptions& options = {}, const Call& call = {});
/// Whether isclose holds everywhere.
/// The result is a bool of rank 0, so nothing waits until it is read. NumPy's `allclose`.
NDArray allclose(Argument a, Argument b, const IscloseOptions& options = {}, const Call& call = {});

struct DiffOptions {
  /// The axis to run along.
  std::int64_t axis = -1;
};
/// Each element less the one before it. For bools, whether they differ.
/// The axis shrinks by one, and the dtype stays. NumPy's `diff`.
NDArray diff(const NDArray& x, const DiffOptions& options = {}, const Call& call = {});

/// The product of each element of a with each of b.
/// Both are flattened, so the result is [size of `a`, size of `b`]. NumPy's `outer`.
NDArray outer(const NDArray& a, const NDArray& b, NoOptions options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
