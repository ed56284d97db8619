// Floats with an extended exponent, for products that must not overflow when regrouped.
#pragma once

#include <cmath>

#include "ops/element/arithmetic.hpp"

namespace ndops::detail {

/// A float with an extended exponent: mantissa * kStep^steps. A parallel product multiplies stretches of its factors
/// apart, and in a plain float one of those could overflow or underflow though the running product never does.
///
/// The mantissa stays within the square root of kStep, so that the product of two needs at most one step. A GPU's
/// threads would part at a branch, so they select; the CPU predicts its branches, and is slow to underflow.
template <class Real>
struct Scaled {
  static constexpr Real kStep = sizeof(Real) == 4 ? 0x1p64 : 0x1p512;
  static constexpr Real kLimit = sizeof(Real) == 4 ? 0x1p32 : 0x1p256;

  NDOPS_HOST_DEVICE static Scaled of(Real value) {
    const Scaled plain{value, 0};
    if (is_in_range(value) || value == 0) [[likely]]
      return plain;
    return plain.stepped().stepped();
  }

  NDOPS_HOST_DEVICE friend Scaled operator*(Scaled a, Scaled b) {
    const Scaled product{a.mantissa * b.mantissa, a.steps + b.steps};
    return !kIsDeviceCode && is_in_range(product.mantissa) ? product : product.stepped();
  }

  /// The product with a plain float. Every factor moves it the same way, so it leaves the range only if it must.
  /// `Steps` of them take any `x` out of range.
  template <int Steps = 5>
  NDOPS_HOST_DEVICE Real times(Real x) const {
    if (!kIsDeviceCode && steps == 0) return x * mantissa;
    if (!kIsDeviceCode && steps <= -Steps && std::isfinite(x * mantissa)) return x * mantissa * 0;
    const Real factor = steps > 0 ? kStep : 1 / kStep;
    x *= mantissa * (steps != 0 ? factor : 1);
    for (int step = 2; step <= Steps; ++step) x *= std::fabs(steps) >= static_cast<float>(step) ? factor : 1;
    return x;
  }
  /// Rounded to a plain float, which may now overflow or underflow.
  NDOPS_HOST_DEVICE Real value() const { return times<3>(1); }

  NDOPS_HOST_DEVICE static bool is_in_range(Real x) { return std::fabs(x) <= kLimit && std::fabs(x) >= 1 / kLimit; }
  NDOPS_HOST_DEVICE Scaled stepped() const {
    const bool is_large = std::fabs(mantissa) > kLimit, is_small = std::fabs(mantissa) < 1 / kLimit;
    return {mantissa * (is_large   ? 1 / kStep
                        : is_small ? kStep
                                   : 1),
            steps + (is_large   ? 1.0F
                     : is_small ? -1.0F
                                : 0.0F)};
  }

  Real mantissa;
  /// A whole number. As a float it cannot wrap, however many factors there are.
  float steps;
};

}  // namespace ndops::detail
