// Running totals along an axis.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct CumsumOptions {
  /// The axis to run along.
  std::int64_t axis = -1;
  /// Leaves each element out of its own result.
  bool exclusive = false;
  /// Runs from the end of the axis to its start.
  bool reverse = false;
  /// By default bool and signed integers widen to int64, and unsigned ones to uint64.
  std::optional<DType> dtype{};
};
using CumprodOptions = CumsumOptions;
/// Running sums.
/// The result has the shape of `x`, and by default int64 for bool and signed integers, uint64 for unsigned ones, and a
/// float's own dtype: [1, 2, 3] gives [1, 3, 6], or [0, 1, 3] if `exclusive`. NumPy's `cumsum`.
NDArray cumsum(const NDArray& x, const CumsumOptions& options = {}, const Call& call = {});
/// Running products.
/// The result has the shape of `x`, and by default int64 for bool and signed integers, uint64 for unsigned ones, and a
/// float's own dtype. NumPy's `cumprod`.
NDArray cumprod(const NDArray& x, const CumprodOptions& options = {}, const Call& call = {});

struct CummaxOptions {
  /// The axis to run along.
  std::int64_t axis = -1;
  /// Leave each element out of its own result.
  bool exclusive = false;
  /// Run from the end of the axis to its start.
  bool reverse = false;
};
using CumminOptions = CummaxOptions;
/// Running minima. NaN propagates.
/// The result has the shape and dtype of `x`. NumPy's `minimum.accumulate`.
NDArray cummin(const NDArray& x, const CumminOptions& options = {}, const Call& call = {});
/// Running maxima. NaN propagates.
/// The result has the shape and dtype of `x`. NumPy's `maximum.accumulate`.
NDArray cummax(const NDArray& x, const CummaxOptions& options = {}, const Call& call = {});

struct CumsumprodOptions {
  /// The axis to run along.
  std::int64_t axis = -1;
  /// Run from the end of the axis to its start.
  bool reverse = false;
};
/// z[0] = values[0], z[i] = values[i] + weights[i] * z[i - 1]. The weights broadcast.
/// The result has the shape of `values`, and a float dtype. NumPy has no such op.
NDArray cumsumprod(const NDArray& values, Argument weights, const CumsumprodOptions& options = {},
                   const Call& call = {});

}  // namespace NDOPS_API ndops
