// One result for each sub-array that some axes span.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct ReduceOptions {
  /// The axes to reduce.
  Axes axes{};
  /// Keep them, with extent 1.
  StrictBool keep_dims = false;
  /// Leave NaNs out.
  bool skip_nan = false;
};
/// The minimum. NaN propagates.
/// The result has the shape of `x` without `axes`, and its dtype. An empty sub-array throws ShapeError. NumPy's `min`.
NDArray reduce_min(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
/// The maximum. NaN propagates.
/// The result has the shape of `x` without `axes`, and its dtype. An empty sub-array throws ShapeError. NumPy's `max`.
NDArray reduce_max(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
/// The mean.
/// The result has the shape of `x` without `axes`, and the dtype of `x` if that is a float, else float64. NumPy's
/// `mean`.
NDArray reduce_mean(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
/// The root of the sum of squares.
/// The result has the shape of `x` without `axes`, and the dtype of `x` if that is a float, else float64. NumPy's
/// `linalg.vector_norm`.
NDArray reduce_norm2(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
/// log(sum(exp(x))), without overflow.
/// The result has the shape of `x` without `axes`, and the dtype of `x` if that is a float, else float64. NumPy's
/// `logaddexp.reduce`.
NDArray reduce_logsumexp(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
/// Whether every element is nonzero.
/// The result has the shape of `x` without `axes`, and is bool. NumPy's `all`.
NDArray reduce_all(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
/// Whether any element is nonzero.
/// The result has the shape of `x` without `axes`, and is bool. NumPy's `any`.
NDArray reduce_any(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});
/// How many elements are nonzero.
/// The result has the shape of `x` without `axes`, and is int64. NumPy's `count_nonzero`.
NDArray count_nonzero(const NDArray& x, const ReduceOptions& options = {}, const Call& call = {});

struct ReduceSumOptions {
  /// The axes to reduce.
  Axes axes{};
  /// Keep them, with extent 1.
  StrictBool keep_dims = false;
  /// By default bool and signed integers widen to int64, and unsigned ones to uint64.
  std::optional<DType> dtype{};
  /// Leave NaNs out.
  bool skip_nan = false;
};
using ReduceProdOptions = ReduceSumOptions;
/// The sum.
/// The result has the shape of `x` without `axes`, and by default int64 for bool and signed integers, uint64 for
/// unsigned ones, and a float's own dtype. NumPy's `sum`.
NDArray reduce_sum(const NDArray& x, const ReduceSumOptions& options = {}, const Call& call = {});
/// The product.
/// The result has the shape of `x` without `axes`, and by default int64 for bool and signed integers, uint64 for
/// unsigned ones, and a float's own dtype. NumPy's `prod`.
NDArray reduce_prod(const NDArray& x, const ReduceProdOptions& options = {}, const Call& call = {});

struct ReduceVarianceOptions {
  /// The axes to reduce.
  Axes axes{};
  /// Keep them, with extent 1.
  StrictBool keep_dims = false;
  /// The squared deviations are divided by their number less this.
  std::int64_t ddof = 0;
  /// Leave NaNs out.
  bool skip_nan = false;
};
using ReduceStdevOptions = ReduceVarianceOptions;
/// The variance.
/// The result has the shape of `x` without `axes`, and the dtype of `x` if that is a float, else float64. NumPy's
/// `var`.
NDArray reduce_variance(const NDArray& x, const ReduceVarianceOptions& options = {}, const Call& call = {});
/// The standard deviation.
/// The result has the shape of `x` without `axes`, and the dtype of `x` if that is a float, else float64. NumPy's
/// `std`.
NDArray reduce_stdev(const NDArray& x, const ReduceStdevOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
