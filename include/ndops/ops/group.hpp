// Grouping equal elements, and counting them. They are ordered as sorts order them.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct UniqueResult {
  NDArray values, first_indices, inverse, counts;
};
/// The distinct elements of the flattened x, ascending. All NaNs are one. Waits for the GPU to count them.
/// `values` has the dtype of `x`; the others are int64. NumPy's `unique_all`.
UniqueResult unique(const NDArray& x, NoOptions options = {}, const Call& call = {});

struct BincountOptions {
  /// How many bins there are.
  Required<std::int64_t> length{};
};
/// How often each of 0 to length - 1 occurs in x. Any other element is an index out of range.
/// The result is [length], of int64. NumPy's `bincount`, with a fixed length.
NDArray bincount(const NDArray& x, const BincountOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
