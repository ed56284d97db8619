// Running totals along an axis.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct CumsumOptions {
  std::int64_t axis = -1;
  /// Leaves each element out of its own result.
  bool exclusive = false;
  /// Runs from the end of the axis to its start.
  bool reverse = false;
  /// By default bool and signed integers widen to int64, and unsigned ones to uint64.
  std::optional<DType> dtype{};
};
using CumprodOptions = CumsumOptions;
NDArray cumsum(const NDArray& x, const CumsumOptions& options = {}, const Call& call = {});
NDArray cumprod(const NDArray& x, const CumprodOptions& options = {}, const Call& call = {});

struct CummaxOptions {
  std::int64_t axis = -1;
  bool exclusive = false;
  bool reverse = false;
};
using CumminOptions = CummaxOptions;
/// NaN propagates.
NDArray cummin(const NDArray& x, const CumminOptions& options = {}, const Call& call = {});
NDArray cummax(const NDArray& x, const CummaxOptions& options = {}, const Call& call = {});

struct CumsumprodOptions {
  std::int64_t axis = -1;
  bool reverse = false;
};
/// z[0] = values[0], z[i] = values[i] + weights[i] * z[i - 1]. `weights` broadcasts to the shape of `values`.
NDArray cumsumprod(const NDArray& values, Argument weights, const CumsumprodOptions& options = {},
                   const Call& call = {});

}  // namespace NDOPS_API ndops
