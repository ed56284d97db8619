// Sorting and selection. NaNs are equal and above +inf, -0 equals +0, and on a tie the lower index comes first.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct SortOptions {
  /// The axis to order along.
  std::int64_t axis = -1;
  /// Put the largest first. Ties still keep their order.
  bool descending = false;
};
/// Sorts along an axis. NaNs are above +inf.
/// The result has the shape and dtype of `x`. NumPy's `sort`.
NDArray sort(const NDArray& x, const SortOptions& options, const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray sort(const NDArray& x,
                                                                          const SortOptions& options = {}) {
  return sort(x, options, {});
}

struct ArgsortOptions {
  /// The axis to order along.
  std::int64_t axis = -1;
  /// Put the largest first. Ties still keep their order.
  bool descending = false;
  /// int64, or int32 where that cannot overflow.
  DType index_dtype = DType::int64;
};
/// The positions that would sort along an axis. Stable.
/// The result has the shape of `x`, and `index_dtype`. NaNs are above +inf. NumPy's `argsort`, with `kind="stable"`.
NDArray argsort(const NDArray& x, const ArgsortOptions& options = {}, const Call& call = {});

struct SortByKeyResult {
  NDArray keys, values;
};
/// Sorts keys along an axis, and moves values with them. Stable.
/// `values` has the shape of `keys` and any real dtype, and each result is like its input. In NumPy, `argsort` and
/// then `take_along_axis`.
SortByKeyResult sort_by_key(const NDArray& keys, const NDArray& values, const SortOptions& options, const Call& call);
/// The same, into new arrays.
[[nodiscard("to write in place, pass {.out = {keys, values}}")]] inline SortByKeyResult sort_by_key(
    const NDArray& keys, const NDArray& values, const SortOptions& options = {}) {
  return sort_by_key(keys, values, options, {});
}

struct TopKOptions {
  /// How many to take.
  Required<std::int64_t> k{};
  /// The axis to order along.
  std::int64_t axis = -1;
  /// Take the largest; otherwise the smallest.
  bool largest = true;
  /// int64, or int32 where that cannot overflow.
  DType index_dtype = DType::int64;
  /// Rank NaNs last.
  bool skip_nan = false;
};
struct TopKResult {
  NDArray values, indices;
};
/// The first k elements of the stable sort along an axis, and their positions.
/// Both have the shape of `x` with `k` along the axis: `values` its dtype, and `indices` `index_dtype`. [3, 9, 5] with
/// k = 2 gives [9, 5] and [1, 2]. In NumPy, `argpartition` and then a sort.
TopKResult top_k(const NDArray& x, const TopKOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
