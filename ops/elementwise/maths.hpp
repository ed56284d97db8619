// The functors of the maths functions.
#pragma once

#include <cmath>
#include <variant>

#include "ops/elementwise/functor.hpp"

namespace ndops::detail::elementwise {

// clang-format off
struct Sqrt : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"sqrt", "The square root."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::sqrt(x); }
};
struct Rsqrt : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"rsqrt", "1 / sqrt(x)."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return 1 / std::sqrt(x); }
};
struct Reciprocal : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"reciprocal", "1 / x."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return 1 / x; }
};
struct Exp : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"exp", "e to the power x."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::exp(x); }
};
struct Expm1 : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"expm1", "exp(x) - 1, accurate near 0."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::expm1(x); }
};
struct Log : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"log", "The natural logarithm."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::log(x); }
};
struct Log1p : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"log1p", "log(1 + x), accurate near 0."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::log1p(x); }
};
struct Log2 : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"log2", "The logarithm to base 2."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::log2(x); }
};
struct Log10 : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"log10", "The logarithm to base 10."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::log10(x); }
};
struct Sin : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"sin", "The sine of an angle in radians."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::sin(x); }
};
struct Cos : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"cos", "The cosine of an angle in radians."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::cos(x); }
};
struct Tan : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"tan", "The tangent of an angle in radians."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::tan(x); }
};
struct Asin : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"asin", "The inverse sine."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::asin(x); }
};
struct Acos : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"acos", "The inverse cosine."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::acos(x); }
};
struct Atan : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"atan", "The inverse tangent."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::atan(x); }
};
struct Sinh : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"sinh", "The hyperbolic sine."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::sinh(x); }
};
struct Cosh : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"cosh", "The hyperbolic cosine."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::cosh(x); }
};
struct Tanh : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"tanh", "The hyperbolic tangent."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::tanh(x); }
};
struct Asinh : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"asinh", "The inverse hyperbolic sine."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::asinh(x); }
};
struct Acosh : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"acosh", "The inverse hyperbolic cosine."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::acosh(x); }
};
struct Atanh : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"atanh", "The inverse hyperbolic tangent."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::atanh(x); }
};
struct Erf : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"erf", "The error function."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::erf(x); }
};
struct Sigmoid : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"sigmoid", "1 / (1 + exp(-x))."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const {
    return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
  }
#ifdef __CUDACC__
  __device__ static float for_halves(float x) {
    const float power = __expf(-std::fabs(x));
    return __fdividef(x < 0 ? power : 1, 1 + power);
  }
#endif
};
struct Gelu : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"gelu", "x times the normal distribution function of x."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const {
    const T finite = x < -100 ? T(-100) : x;  // the other factor is 0 there, and -inf times that would be NaN
    // The tail magnifies the rounding of erfc's argument by about twice that argument, so that is put back.
    constexpr T kScale = -0.70710678118654752, kScaleRest = (-0.70710678118654752 - kScale) + 4.833646656726457e-17;
    const T negative = x < 0 ? finite : 0, argument = negative * kScale;
    const T rounding = std::fma(negative, kScaleRest, std::fma(negative, kScale, -argument));
    return finite / 2 * std::erfc(x * kScale) * (1 - 2 * argument * rounding);
  }
#ifdef __CUDACC__
  /// A minimax polynomial for the logarithm of the normal tail. The tail's relative error is under 2e-5 as far as
  /// float16 reaches, and 2e-4 as far as bfloat16 does.
  __device__ static float for_halves(float x) {
    const float distance = std::fmin(std::fabs(x), 14.5F);
    float power = -1.80545645e-09F;
    for (const float coefficient : {1.35160477e-07F, -4.41941393e-06F, 8.35604369e-05F, -0.00102386705F, 0.0086942967F,
                                    -0.0540551804F, -0.458637416F, -1.15106785F, -1.00002265F}) {
      power = std::fma(power, distance, coefficient);
    }
    const float tail = std::exp2(power);
    return x < 0 ? -distance * tail : x * (1 - tail);
  }
#endif
};
/// x * sigmoid(u), where u has the sign of x. It is 0 at -inf.
template <class T> NDOPS_HOST_DEVICE T times_sigmoid(T x, T u) {
  const T power = std::exp(-std::fabs(u));
  return (x < 0 ? (power == 0 ? T(-0.0) : x * power) : x) / (1 + power);
}
struct Silu : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc{"silu", "x times the sigmoid of x."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return times_sigmoid(x, x); }
};
/// gelu's option `approximate`, which is no op of its own. (1 + tanh(u)) / 2 would cancel, so it is sigmoid(2u).
struct GeluTanh : Functor<1, Domain::real> {
  static constexpr OpDoc kDoc = Gelu::kDoc;
  static constexpr double kLinear = 1.5957691216057308, kCubic = kLinear * 0.044715;
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return times_sigmoid(x, x * (T(kLinear) + T(kCubic) * x * x)); }
};
struct Atan2 : Functor<2, Domain::real> {
  static constexpr OpDoc kDoc{"atan2", "The angle of the point (b, a).", "tf_atan2"};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return std::atan2(a, b); }
};

struct Floor : Functor<1, Domain::rounded> {
  static constexpr OpDoc kDoc{"floor", "Rounds down."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::floor(x); }
};
struct Ceil : Functor<1, Domain::rounded> {
  static constexpr OpDoc kDoc{"ceil", "Rounds up."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::ceil(x); }
};
struct Round : Functor<1, Domain::rounded> {
  static constexpr OpDoc kDoc{"round", "Rounds to the nearest integer, and a half to the even one.", "rint"};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::rint(x); }
};
struct Trunc : Functor<1, Domain::rounded> {
  static constexpr OpDoc kDoc{"trunc", "Rounds towards zero."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return std::trunc(x); }
};
// clang-format on

/// Each functor in this list becomes an op.
using Maths =
    std::variant<Sqrt, Rsqrt, Reciprocal, Exp, Expm1, Log, Log1p, Log2, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Atan2,
                 Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Floor, Ceil, Round, Trunc, Sigmoid, Gelu, Silu, GeluTanh>;

}  // namespace ndops::detail::elementwise
