// Finding elements: the nonzero ones, the extremes, and places in sorted rows.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct NonzeroOptions {
  /// A row for each element found, [K, rank]; otherwise a column, [rank, K].
  bool row_order = true;
  /// int64, or int32 where that cannot overflow.
  DType index_dtype = DType::int64;
};
/// The coordinates of the nonzero elements, in C order. Waits for the GPU to count them.
/// The result is [K, rank], of `index_dtype`: [[0, 5], [7, 0]] gives [[0, 1], [1, 0]]. NumPy's `argwhere`.
NDArray nonzero(const NDArray& x, const NonzeroOptions& options = {}, const Call& call = {});

struct NonzeroBoundedOptions {
  /// How many elements' coordinates there is room for.
  Required<std::int64_t> capacity{};
  /// A row for each element found; otherwise a column.
  bool row_order = true;
  /// int64, or int32 where that cannot overflow.
  DType index_dtype = DType::int64;
};
struct NonzeroBoundedResult {
  NDArray coordinates, count;
};
/// The first coordinates of nonzero elements, padded with -1, and their true count. Never waits.
/// `coordinates` is [capacity, rank], of `index_dtype`, and `count` is a rank-0 int64. PyTorch's `nonzero_static`.
NonzeroBoundedResult nonzero_bounded(const NDArray& x, const NonzeroBoundedOptions& options = {},
                                     const Call& call = {});

struct ArgmaxOptions {
  /// The axes to search along.
  Axes axes{};
  /// Keep them, with extent 1.
  StrictBool keep_dims = false;
  /// Leave NaNs out. If that leaves nothing, it is reported as a bad index is.
  bool skip_nan = false;
};
using ArgminOptions = ArgmaxOptions;
/// The C-order position, over 'axes', of the first NaN or maximum.
/// The result has the shape of `x` without `axes`, and is int64. NumPy's `argmax`.
NDArray argmax(const NDArray& x, const ArgmaxOptions& options = {}, const Call& call = {});
/// The C-order position, over 'axes', of the first NaN or minimum.
/// The result has the shape of `x` without `axes`, and is int64. NumPy's `argmin`.
NDArray argmin(const NDArray& x, const ArgminOptions& options = {}, const Call& call = {});

struct IsmaxOptions {
  /// The axes to search along.
  Axes axes{};
  /// By default that of `x`.
  std::optional<DType> dtype{};
};
/// 1 at each argmax over 'axes', and 0 elsewhere.
/// The result has the shape of `x`, and by default its dtype. NumPy has no such op.
NDArray ismax(const NDArray& x, const IsmaxOptions& options = {}, const Call& call = {});

struct SearchsortedOptions {
  /// Counts the equal elements too.
  bool right = false;
};
/// How many elements of its sorted row are below each value. A vector serves values of any shape.
/// Otherwise each row of `sorted` serves a row of `values`, and the leading axes broadcast. The result is int64, with
/// an element for each value. NumPy's `searchsorted`.
NDArray searchsorted(const NDArray& sorted, Argument values, const SearchsortedOptions& options = {},
                     const Call& call = {});

}  // namespace NDOPS_API ndops
