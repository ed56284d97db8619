// Ops on each row of a ragged array. Row r is `x[offsets[r]:offsets[r + 1]]`, as in CSR and Arrow: the offsets are
// integers that start at 0, never decrease, and end at the length of `x`. Others are reported as a bad index is.
#pragma once

#include <ndops/ops/aggregate.hpp>
#include <ndops/ops/sort.hpp>

namespace NDOPS_API ndops {

struct RaggedSortOptions {
  /// Put the largest first. Ties still keep their order.
  bool descending = false;
};
/// Sorts each row of a vector. NaNs are above +inf.
/// [3, 1, 9, 4, 2] with offsets [0, 2, 5] gives [1, 3, 2, 4, 9].
NDArray ragged_sort(const NDArray& x, const NDArray& offsets, const RaggedSortOptions& options, const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray ragged_sort(
    const NDArray& x, const NDArray& offsets, const RaggedSortOptions& options = {}) {
  return ragged_sort(x, offsets, options, {});
}

struct RaggedArgsortOptions {
  /// Put the largest first. Ties still keep their order.
  bool descending = false;
  /// int64, or int32 where that cannot overflow.
  DType index_dtype = DType::int64;
};
/// The positions in x that would sort each row of it. Stable.
/// `take` applies them. [3, 1, 9, 4, 2] with offsets [0, 2, 5] gives [1, 0, 4, 3, 2].
NDArray ragged_argsort(const NDArray& x, const NDArray& offsets, const RaggedArgsortOptions& options = {},
                       const Call& call = {});

struct RaggedTopKOptions {
  /// How many to take from each row.
  Required<std::int64_t> k{};
  /// Take the largest; otherwise the smallest.
  bool largest = true;
  /// int64, or int32 where that cannot overflow.
  DType index_dtype = DType::int64;
  /// Rank NaNs last.
  bool skip_nan = false;
};
/// The first k elements of each row's stable sort, and their positions in x. A short row is padded with 0 and -1.
/// Both are [rows, k]. `take` with `fill` honours the padding.
TopKResult ragged_top_k(const NDArray& x, const NDArray& offsets, const RaggedTopKOptions& options = {},
                        const Call& call = {});

struct RaggedScanOptions {
  /// sum, prod, min or max.
  Aggregate reduction = Aggregate::sum;
  /// Leave each element out of its own result.
  bool exclusive = false;
  /// Run from the end of each row to its start.
  bool reverse = false;
};
/// A running sum, product, minimum or maximum that starts afresh in each row, along axis 0.
/// The result has the shape of `x`, and the dtype that `cumsum` or `cummin` would give.
NDArray ragged_scan(const NDArray& x, const NDArray& offsets, const RaggedScanOptions& options = {},
                    const Call& call = {});

struct RaggedReduceOptions {
  /// What to make of each row.
  Aggregate reduction = Aggregate::sum;
  /// A variance's divisor is the number of elements less this.
  std::int64_t correction = 0;
  /// Leave NaNs out.
  bool skip_nan = false;
};
/// Reduces each row, along axis 0. An empty row gives the neutral value, or NaN where there is none.
/// [n, ...] gives [rows, ...]. NumPy's `add.reduceat`, and its like.
NDArray ragged_reduce(const NDArray& x, const NDArray& offsets, const RaggedReduceOptions& options = {},
                      const Call& call = {});

/// The softmax of each row, along axis 0.
/// The result has the shape of `x`, and its dtype if that is a float, else float64.
NDArray ragged_softmax(const NDArray& x, const NDArray& offsets, NoOptions options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
