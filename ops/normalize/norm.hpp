// Layer normalisation (Ba, Kiros and Hinton, 2016) and its RMS form (Zhang and Sennrich, 2019), in the form that both
// backends share.
//
// One pass sums a row's distances from an origin, and their squares, in float64, and another writes the row. For
// narrower floats the origin is the first element. float64 has no range or digits to spare, so it is first scaled by a
// power of two, and takes its mean as the origin: the corrected two-pass algorithm.
//
// A Team is the threads that share a row. Each has a `rank()` below `size()`, and takes `kLanes` neighbouring elements
// at a time. `total(value, combine)` gives each of them the combination of all their values.
#pragma once

#include <cmath>

#include "ops/element/arithmetic.hpp"

namespace ndops::detail::normalizing {

struct Sums {
  double distances, squares;
};

template <class T>
struct RowNorm {
  /// Calls `add(lane, element)` for this thread's part of the row.
  template <class Team, class Add>
  NDOPS_HOST_DEVICE void for_each_element(const Team& team, const T* x, Add add) const {
    constexpr int kLanes = Team::kLanes;
    std::int64_t i = team.rank() * kLanes;
    for (; i + kLanes <= length; i += team.size() * kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) add(lane, convert<double>(x[i + lane]));
    }
    for (int lane = 0; lane < kLanes - 1 && i + lane < length; ++lane) add(lane, convert<double>(x[i + lane]));
  }

  /// The power of two that brings the largest magnitude near 1.
  template <class Team>
  NDOPS_HOST_DEVICE double scale_of(const Team& team, const T* x) const {
    const auto larger = [](double a, double b) { return b > a ? b : a; };
    double tops[Team::kLanes] = {}, top = 0x1p-900;
    for_each_element(team, x, [&](int lane, double value) { tops[lane] = larger(tops[lane], std::fabs(value)); });
    for (const double own : tops) top = larger(top, own);
    return std::ldexp(1.0, -std::ilogb(std::fmin(team.total(top, larger), 0x1p1000)));
  }

  template <class Team>
  NDOPS_HOST_DEVICE Sums sums_of(const Team& team, const T* x, double scale, double origin) const {
    double distances[Team::kLanes] = {}, squares[Team::kLanes] = {};
    for_each_element(team, x, [&](int lane, double value) {
      const double distance = value * scale - origin;
      distances[lane] += distance;
      squares[lane] += distance * distance;
    });
    const auto add = [](Sums a, Sums b) { return Sums{a.distances + b.distances, a.squares + b.squares}; };
    Sums own{};
    for (int lane = 0; lane < Team::kLanes; ++lane) own = add(own, {distances[lane], squares[lane]});
    return team.total(own, add);
  }

  /// `out` may be `x`: no thread writes until all have their total, and then it reads only what it writes.
  template <class Team>
  NDOPS_HOST_DEVICE void operator()(const Team& team, T* out, const T* x) const {
    const auto count = static_cast<double>(length);
    double scale = 1, origin = 0;
    if constexpr (std::same_as<T, double>) {
      scale = scale_of(team, x);
      if (centres) origin = sums_of(team, x, scale, 0).distances / count;
    } else if (centres) {
      origin = convert<double>(x[0]);
    }
    const Sums sums = sums_of(team, x, scale, origin);
    const double mean = centres ? sums.distances / count : 0, variance = sums.squares / count - mean * mean;
    const double deviation = std::hypot(std::sqrt(variance < 0 ? 0 : variance), root_of_epsilon * scale);
    // A constant row gives zeros, even if the scale has taken epsilon below float64's range.
    const double factor = 1 / (deviation < 0x1p-1000 && root_of_epsilon > 0 ? 0x1p-1000 : deviation);
    for (std::int64_t i = team.rank(); i < length; i += team.size()) {
      auto value = static_cast<Widened<T>>(((convert<double>(x[i]) * scale - origin) - mean) * factor);
      if (weight != nullptr) value *= widen(weight[i]);
      if (bias != nullptr) value += widen(bias[i]);
      out[i] = convert<T>(value);
    }
  }

  std::int64_t length;
  /// Either may be null.
  const T *weight, *bias;
  double root_of_epsilon;
  bool centres;
};

}  // namespace ndops::detail::normalizing
