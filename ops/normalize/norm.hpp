// Layer normalisation (Ba, Kiros and Hinton, 2016) and its RMS form (Zhang and Sennrich, 2019): the arithmetic that
// both backends share.
//
// One pass sums a row's distances from an origin, and their squares, in float64, and another writes the row. For
// narrower floats the origin is the first element. float64 has no range or digits to spare, so it is first scaled by a
// power of two, and takes its mean as the origin: the corrected two-pass algorithm.
#pragma once

#include <cmath>

#include "ops/element/arithmetic.hpp"

namespace ndops::detail::normalizing {

struct Sums {
  NDOPS_HOST_DEVICE Sums operator+(const Sums& other) const {
    return {distances + other.distances, squares + other.squares};
  }

  double distances, squares;
};

/// Where the search for a row's largest magnitude starts. It passes over NaNs.
inline constexpr double kLeastMagnitude = 0x1p-900;
NDOPS_HOST_DEVICE double larger(double a, double b) { return b > a ? b : a; }

/// What is done to each element of one row, before the weight and the bias.
struct Standardising {
  NDOPS_HOST_DEVICE double distance(double x) const { return x * scale - origin; }
  NDOPS_HOST_DEVICE double operator()(double x) const { return (distance(x) - mean) * factor; }

  double scale = 1, origin = 0, mean = 0, factor = 0;
};

template <class T>
struct RowNorm {
  /// `row` gives its `first()` element, its `largest()` magnitude, and the `sums(how)` of its distances.
  template <class Row>
  NDOPS_HOST_DEVICE Standardising standardising(const Row& row) const {
    constexpr bool kIsScaled = std::same_as<T, double>;
    const auto count = static_cast<double>(length);
    Standardising how;
    if constexpr (kIsScaled) {
      how.scale = std::ldexp(1.0, -std::ilogb(std::fmin(row.largest(), 0x1p1000)));
      if (centres) how.origin = row.sums(how).distances / count;
    } else if (centres) {
      how.origin = convert<double>(row.first());
    }
    const Sums sums = row.sums(how);
    if (centres) how.mean = sums.distances / count;
    const double spread = sums.squares / count - how.mean * how.mean, variance = spread < 0 ? 0 : spread;
    const double deviation =
        kIsScaled ? std::hypot(std::sqrt(variance), std::sqrt(epsilon) * how.scale) : std::sqrt(variance + epsilon);
    // A constant row gives zeros, even if the scale has taken epsilon below float64's range.
    how.factor = 1 / (deviation < 0x1p-1000 && epsilon > 0 ? 0x1p-1000 : deviation);
    return how;
  }

  std::int64_t length;
  /// Either may be null.
  const T *weight, *bias;
  double epsilon;
  bool centres;
};

}  // namespace ndops::detail::normalizing
