// Selection by sampling, after Floyd and Rivest: an order statistic of a random sample bounds a row's first k items.
//
// The sample is drawn in groups, and only the least of each group is kept. For a k that is a small part of the row,
// that is nearly as exact as keeping them all. The draws are independent and a row's items are distinct, so the chance
// that a bound fails is the same for any data that was not made from the positions drawn.
#pragma once

#include <algorithm>
#include <cmath>

#include "ops/element/arithmetic.hpp"

namespace ndops::detail::selecting {

/// The pseudo-random position of a row's draw number `draw`.
NDOPS_HOST_DEVICE int drawn_position(std::int64_t row, int draw, int length) {
  auto hash = static_cast<std::uint32_t>(row + 1) * 0x9E3779B9U + static_cast<std::uint32_t>(draw);
  hash = (hash ^ hash >> 16) * 0x7FEB352DU;
  hash = (hash ^ hash >> 15) * 0x846CA68BU;
  return static_cast<int>(std::uint64_t{hash} * static_cast<std::uint32_t>(length) >> 32);
}

/// How to find a bound, and how many candidates it lets through.
struct SamplePlan {
  int groups, draws_per_group;
  /// The bound is to take in at least `fewest` of the groups' minima, and may take in `most`.
  int fewest, most;
  int usual_candidates, most_candidates;
};

/// A bound lets through too few candidates, or too many, as seldom as a normal variable is `sigmas` above its mean.
inline SamplePlan plan_sample(int length, int kept, int groups, int most_draws_per_group, double sigmas) {
  // Minima tell little once most groups hold one of the first k.
  const int draws = std::clamp(length / kept / 2, 1, most_draws_per_group);
  const double chance = 1 - std::pow(1 - static_cast<double>(kept) / length, draws), mean = chance * groups;
  const double margin = sigmas * std::sqrt(mean * (1 - chance)) + sigmas * sigmas / 6;
  const int fewest = static_cast<int>(mean + margin) + 2, most = fewest + static_cast<int>(margin / 8) + 1;
  const auto candidates = [&](double minima) {
    return static_cast<int>(length * (1 - std::pow(std::max(1 - minima / groups, 0.0), 1.0 / draws)));
  };
  return {
      groups, draws, fewest, most, candidates(most), candidates(most + sigmas * std::sqrt(most) + sigmas * sigmas / 3)};
}

}  // namespace ndops::detail::selecting
