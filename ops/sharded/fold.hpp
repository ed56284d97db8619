// Combining the parts' partial results. They merge in an order that only the split decides, so float results repeat.
#pragma once

#include "ops/sharded/parts.hpp"

namespace ndops::detail::sharded {

/// A partial result is a few arrays, whose shapes and dtypes are the same for every stretch of axis 0. This gives that
/// of two neighbouring stretches.
using Merge = std::function<Arrays(const Arrays& earlier, const Arrays& later)>;

/// Stretches of axis 0 that are short enough for their float64 copies to be small, but no shorter than `least`.
std::vector<Range> blocks_of(const NDArray& part, std::int64_t least = 1);

/// Fills each process's dense array from that of process `root`, along a binomial tree.
void broadcast(const NDArray& array, int root, const Communicator& world);

/// The partial result of all the parts before this process's, or after it if `reverse`. It is empty if they are.
Arrays preceding(const ShardedArray& x, bool reverse, Arrays mine, const Merge& merge);

struct Fold {
  std::function<Arrays(Range)> summarise;
  Merge merge;
  std::function<NDArray(const Arrays&)> finish = [](const Arrays& total) { return total[0]; };
  /// The least length of a block. By default a part is summarised whole.
  std::int64_t least_block = INT64_MAX;
};
/// Gives every process the result, with the shape and dtype of `like`, which is itself the result for an empty array.
NDArray fold(const ShardedArray& x, const NDArray& like, const Fold& how);

/// Merges partial results of one array by reducing axis 0 of the two stacked.
Merge merge_by(std::function<NDArray(const NDArray& stacked)> reduce);

// A part's product may overflow where the whole does not, so it is kept as float64 mantissas and exponents.

/// x * 2^exponents.
NDArray scaled(const NDArray& x, const NDArray& exponents);
/// Mantissas and exponents for `x`, such that the mantissas of any stretch of axis 0 have a product near 1.
Arrays normalised(const NDArray& x);
/// The product of two such pairs, as another.
Arrays multiply_scaled(const Arrays& a, const Arrays& b);

}  // namespace ndops::detail::sharded
