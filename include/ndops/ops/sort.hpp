// Sorting and selection. NaNs are equal and above +inf, -0 equals +0, and on a tie the lower index comes first.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct SortOptions {
  std::int64_t axis = -1;
  bool descending = false;
};
NDArray sort(const NDArray& x, const SortOptions& options, const Call& call);
/// The same, into a new array.
[[nodiscard("to write in place, pass {.out = {x}}")]] inline NDArray sort(const NDArray& x,
                                                                          const SortOptions& options = {}) {
  return sort(x, options, {});
}

struct ArgsortOptions {
  std::int64_t axis = -1;
  bool descending = false;
  DType index_dtype = DType::int64;
};
/// The positions that would sort `x`. Stable.
NDArray argsort(const NDArray& x, const ArgsortOptions& options = {}, const Call& call = {});

struct SortByKeyResult {
  NDArray keys, values;
};
/// Sorts `keys`, and moves `values`, of the same shape and any dtype, with them. Stable.
SortByKeyResult sort_by_key(const NDArray& keys, const NDArray& values, const SortOptions& options, const Call& call);
/// The same, into new arrays.
[[nodiscard("to write in place, pass {.out = {keys, values}}")]] inline SortByKeyResult sort_by_key(
    const NDArray& keys, const NDArray& values, const SortOptions& options = {}) {
  return sort_by_key(keys, values, options, {});
}

struct TopKOptions {
  Required<std::int64_t> k{};
  std::int64_t axis = -1;
  bool largest = true;
  DType index_dtype = DType::int64;
};
struct TopKResult {
  NDArray values, indices;
};
/// The first `k` elements of the stable sort, and their positions.
TopKResult top_k(const NDArray& x, const TopKOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
