// Finding elements: the nonzero ones, and the extremes.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct NonzeroOptions {
  /// A row for each element found, [K, rank]; otherwise a column, [rank, K].
  bool row_order = true;
  DType index_dtype = DType::int64;
};
/// The coordinates of the nonzero elements, in C order. Waits for the GPU to count them.
NDArray nonzero(const NDArray& x, const NonzeroOptions& options = {}, const Call& call = {});

struct NonzeroBoundedOptions {
  Required<std::int64_t> capacity{};
  bool row_order = true;
  DType index_dtype = DType::int64;
};
struct NonzeroBoundedResult {
  NDArray coordinates, count;
};
/// The first `capacity` coordinates, padded with -1, and the true count. Never waits.
NonzeroBoundedResult nonzero_bounded(const NDArray& x, const NonzeroBoundedOptions& options = {},
                                     const Call& call = {});

struct ArgmaxOptions {
  Axes axes{};
  StrictBool keep_dims = false;
};
using ArgminOptions = ArgmaxOptions;
/// The C-order position, within each sub-array that `axes` span, of its first extreme. The first NaN wins both.
NDArray argmax(const NDArray& x, const ArgmaxOptions& options = {}, const Call& call = {});
NDArray argmin(const NDArray& x, const ArgminOptions& options = {}, const Call& call = {});

struct IsmaxOptions {
  Axes axes{};
  /// By default that of `x`.
  std::optional<DType> dtype{};
};
/// The shape of `x`, with 1 at each argmax and 0 elsewhere.
NDArray ismax(const NDArray& x, const IsmaxOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
