// Matching the elements of two arrays, of any two dtypes, by exact value.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

/// Whether each element of x equals any of the candidates. NaN equals nothing.
/// The result has the shape of `x`, and is bool. NumPy's `isin`.
NDArray isin(const NDArray& x, Argument candidates, NoOptions options = {}, const Call& call = {});

/// For each query, the position of the first equal key, or -1. NaN equals nothing.
/// `keys` is a vector, and the result is int64, with the shape of `queries`. With `take` and its `fill`, a left join.
NDArray index_of(const NDArray& keys, Argument queries, NoOptions options = {}, const Call& call = {});

struct InnerJoinResult {
  NDArray left_indices, right_indices;
};
/// The positions of every pair of equal keys, by left position and then right. NaN equals nothing. Waits for the GPU to
/// count them.
/// All four are vectors, and the results are int64. [7, 5] with [5, 7, 7] gives [0, 0, 1] and [1, 2, 0].
InnerJoinResult inner_join(const NDArray& left, const NDArray& right, NoOptions options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
