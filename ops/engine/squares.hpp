// Sums of squares, behind norms and variances. A term is the product of two numbers of about one size.
#pragma once

#include <cmath>

#include "ops/element/arithmetic.hpp"

namespace ndops::detail::reducers {

/// For elements so much narrower than Real that their squares cannot leave its range.
template <class Real>
struct PlainSquares {
  NDOPS_HOST_DEVICE static PlainSquares term(Real x, Real y) { return {x * y}; }
  NDOPS_HOST_DEVICE friend PlainSquares operator+(PlainSquares a, PlainSquares b) { return {a.sum + b.sum}; }
  /// The sum over `divisor`, or the root of that. A sum that rounding took below 0 counts as 0.
  NDOPS_HOST_DEVICE Real quotient(Real divisor, bool root) const {
    const Real result = (sum < 0 ? 0 : sum) / divisor;
    return root ? std::sqrt(result) : result;
  }

  Real sum;
};

/// Blue's algorithm, as in LAPACK's dnrm2: huge and tiny terms are scaled into range, and summed apart from the others.
struct BlueSquares {
  static constexpr double kThreshold = 0x1p450, kScale = 0x1p600;

  NDOPS_HOST_DEVICE static BlueSquares term(double x, double y) {
    const bool is_huge = std::fabs(x) > kThreshold, is_tiny = std::fabs(x) < 1 / kThreshold;
    const double scale = is_huge ? 1 / kScale : is_tiny ? kScale : 1, product = (x * scale) * (y * scale);
    return {is_tiny ? product : 0, is_huge || is_tiny ? 0 : product, is_huge ? product : 0};
  }
  NDOPS_HOST_DEVICE friend BlueSquares operator+(BlueSquares a, BlueSquares b) {
    return {a.tiny + b.tiny, a.medium + b.medium, a.huge + b.huge};
  }
  NDOPS_HOST_DEVICE double quotient(double divisor, bool root) const {
    const auto shrunk = [](double sum) { return sum * (1 / kScale) * (1 / kScale); };
    const double unit = huge != 0 ? kScale : medium != 0 ? 1 : 1 / kScale;
    const double sum = huge != 0 ? huge + shrunk(medium) : medium != 0 ? medium + shrunk(tiny) : tiny;
    const double result = PlainSquares<double>{sum}.quotient(divisor, root) * unit;
    return root ? result : result * unit;
  }

  double tiny, medium, huge;
};

template <class T, class Real>
using SumOfSquares = std::conditional_t<std::same_as<T, double>, BlueSquares, PlainSquares<Real>>;

}  // namespace ndops::detail::reducers
