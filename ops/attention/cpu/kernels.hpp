// The vector steps of the CPU's attention, in Highway.
#pragma once

#include "ops/attention/problem.hpp"

namespace ndops::detail::attending {

/// The queries of a tile, which is the pitch of its matrices, and the keys that it takes at a time.
inline constexpr std::int64_t kTileQueries = 64, kTileKeys = 64;

/// A tile's online softmax. Each matrix has a column for each query, and `queries` is a multiple of any vector.
template <class Real>
struct TileSoftmax {
  std::int64_t queries, value_width;
  /// [keys, queries], [queries], [queries] and [value_width, queries].
  Real *scores, *tops, *totals, *sums;
};

/// Turns the scores of more keys into weights, adds those to the totals, and rescales the sums to match.
template <class Real>
void weigh_keys(const TileSoftmax<Real>& tile, std::int64_t keys);

/// The whole result of one query, which never reads a masked key. `scratch` has room for the width and kTileKeys more.
template <class Real>
void attend_alone(const Problem<Real>& job, const Head<Real>& head, std::int64_t query, Real* scratch);

}  // namespace ndops::detail::attending
