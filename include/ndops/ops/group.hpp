// Grouping equal elements, and counting them. They are ordered as sorts order them.
#pragma once

#include <ndops/call.hpp>
#include <ndops/ops/aggregate.hpp>

namespace NDOPS_API ndops {

struct UniqueResult {
  NDArray values, first_indices, inverse, counts;
};
/// The distinct elements of the flattened x, ascending. All NaNs are one. Waits for the GPU to count them.
/// `values` has the dtype of `x`; the others are int64. NumPy's `unique_all`.
UniqueResult unique(const NDArray& x, NoOptions options = {}, const Call& call = {});

/// The values that unique gives, alone. Waits for the GPU to count them.
/// NumPy's `unique_values`.
NDArray unique_values(const NDArray& x, NoOptions options = {}, const Call& call = {});

struct UniqueCountsResult {
  NDArray values, counts;
};
/// The values and the counts that unique gives, alone. Waits for the GPU to count them.
/// NumPy's `unique_counts`.
UniqueCountsResult unique_counts(const NDArray& x, NoOptions options = {}, const Call& call = {});

struct RunsResult {
  NDArray values, offsets;
};
/// The first element of each run of equal neighbours, and the runs' offsets. NaNs are equal. Waits for the GPU to count
/// them.
/// `x` is a vector: [7, 7, 5, 7] gives [7, 5, 7] and [0, 2, 3, 4]. PyTorch's `unique_consecutive`.
RunsResult runs(const NDArray& x, NoOptions options = {}, const Call& call = {});

struct RepeatOptions {
  /// The axis that the counts run along.
  std::int64_t axis = 0;
  /// The sum of the counts. Any other is reported as a bad index is.
  std::optional<std::int64_t> length{};
};
/// Each slice of x, as many times as its count. Without 'length' it waits for the GPU to add them up.
/// `counts` has an element for each slice, or one for all. [7, 5] with [2, 1] gives [7, 7, 5]. NumPy's `repeat`.
NDArray repeat(const NDArray& x, Argument counts, const RepeatOptions& options = {}, const Call& call = {});

struct BincountOptions {
  /// How many bins there are.
  Required<std::int64_t> length{};
};
/// How often each of 0 to length - 1 occurs in x. Any other element is an index out of range.
/// The result is [length], of int64. NumPy's `bincount`, with a fixed length.
NDArray bincount(const NDArray& x, const BincountOptions& options = {}, const Call& call = {});

struct GroupOptions {
  /// How many groups there are.
  Required<std::int64_t> count{};
};
struct GroupResult {
  NDArray order, offsets;
};
/// The stable order of ids from 0 to count - 1, and the offsets of each id's run in it.
/// So `x[order]` and `offsets` are ragged rows, one for each id. [1, 0, 1] with a count of 3 gives [1, 0, 2] and
/// [0, 1, 3, 3]. Any other id is an index out of range.
GroupResult group(const NDArray& ids, const GroupOptions& options = {}, const Call& call = {});

struct GroupReduceOptions {
  /// How many groups there are.
  Required<std::int64_t> count{};
  /// What to make of each group.
  Aggregate reduction = Aggregate::sum;
  /// Leave out the slices whose id is below 0.
  bool skip_negative = false;
  /// A variance's divisor is the number of elements less this.
  std::int64_t correction = 0;
  /// Leave NaNs out.
  bool skip_nan = false;
};
/// Reduces the slices of x that share an id, along axis 0. An empty group gives what an empty ragged row does.
/// [n, ...] gives [count, ...]. The ids come in any order, and the result is repeatable. pandas's `groupby`.
NDArray group_reduce(const NDArray& x, const NDArray& ids, const GroupReduceOptions& options = {},
                     const Call& call = {});

}  // namespace NDOPS_API ndops
