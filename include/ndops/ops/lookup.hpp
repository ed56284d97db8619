// Looking values up, and counting them. They are ordered as sorts order them.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct SearchsortedOptions {
  /// Counts the equal elements too.
  bool right = false;
};
/// How many elements of `sorted` are below each value. A vector serves `values` of any shape; otherwise each row of
/// `sorted` serves a row of `values`, and the leading axes broadcast.
NDArray searchsorted(const NDArray& sorted, Argument values, const SearchsortedOptions& options = {},
                     const Call& call = {});

struct UniqueResult {
  NDArray values, first_indices, inverse, counts;
};
/// The distinct elements of the flattened `x`, ascending. Waits for the GPU to count them.
UniqueResult unique(const NDArray& x, NoOptions options = {}, const Call& call = {});

struct BincountOptions {
  Required<std::int64_t> length{};
};
/// How often each of 0 to `length` - 1 occurs. Any other element is an index out of range.
NDArray bincount(const NDArray& x, const BincountOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
