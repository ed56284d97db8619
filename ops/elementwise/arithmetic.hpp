// The functors of arithmetic.
#pragma once

#include <cmath>
#include <variant>

#include "ops/elementwise/functor.hpp"

namespace ndops::detail::elementwise {

// clang-format off
struct Add : Functor<2, Domain::any> {
  static constexpr OpDoc kDoc{"add", "a + b. Integers wrap."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return T(wrapping(a) + wrapping(b)); }
};
struct Subtract : Functor<2, Domain::numbers> {
  static constexpr OpDoc kDoc{"subtract", "a - b. Integers wrap."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return T(wrapping(a) - wrapping(b)); }
};
struct Multiply : Functor<2, Domain::any> {
  static constexpr OpDoc kDoc{"multiply", "a * b. Integers wrap."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const {
    const Wrapping<T> product = wrapping(a) * wrapping(b);
    return T(product);
  }
};
struct Divide : Functor<2, Domain::real> {
  static constexpr OpDoc kDoc{"divide", "a / b. Integers give float64.", "realdiv"};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return a / b; }
};
struct Negative : Functor<1, Domain::numbers> {
  static constexpr OpDoc kDoc{"negative", "-x. Integers wrap.", "neg"};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return T(-wrapping(x)); }
};
struct Square : Functor<1, Domain::any> {
  static constexpr OpDoc kDoc{"square", "x * x. Integers wrap."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return Multiply()(x, x); }
};
struct Maximum : Functor<2, Domain::any, Signs::matter> {
  static constexpr OpDoc kDoc{"maximum", "The larger of a and b. NaN propagates."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return a >= b || is_nan(a) ? a : b; }
};
struct Minimum : Functor<2, Domain::any, Signs::matter> {
  static constexpr OpDoc kDoc{"minimum", "The smaller of a and b. NaN propagates."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return a <= b || is_nan(a) ? a : b; }
};
struct Clip : Functor<3, Domain::any, Signs::matter> {
  static constexpr OpDoc kDoc{"clip", "minimum(maximum(x, low), high). NaN propagates."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x, T low, T high) const {
    return Minimum()(Maximum()(x, low), high);
  }
};
struct Relu : Functor<1, Domain::numbers, Signs::matter> {
  static constexpr OpDoc kDoc{"relu", "maximum(x, 0). NaN propagates."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return is_negative(x) ? T(0) : x; }
};
struct Sign : Functor<1, Domain::numbers, Signs::matter> {
  static constexpr OpDoc kDoc{"sign", "-1, 0 or 1. NaN propagates."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return is_nan(x) ? x : T((x > 0) - is_negative(x)); }
};
// clang-format on

struct Abs : Functor<1, Domain::any, Signs::matter> {
  static constexpr OpDoc kDoc{"abs", "The magnitude. The lowest signed integer wraps to itself."};
  template <class T>
  NDOPS_HOST_DEVICE T operator()(T x) const {
    if constexpr (Floating<T>) return std::fabs(x);
    else return is_negative(x) ? T(-wrapping(x)) : x;
  }
};

struct Remainder : Functor<2, Domain::numbers, Signs::matter> {
  static constexpr OpDoc kDoc{"remainder", "What floor_divide leaves, with the sign of b. An integer 0 gives 0.",
                              "floormod"};
  template <class T>
  NDOPS_HOST_DEVICE T operator()(T a, T b) const {
    T rest;
    if constexpr (Floating<T>) rest = std::fmod(a, b);
    else rest = b == 0 || (is_negative(b) && b == T(-1)) ? T(0) : T(a % b);
    if (rest == 0) return is_negative(b) ? T(-wrapping(T(0))) : T(0);
    return is_negative(rest) != is_negative(b) ? T(rest + b) : rest;
  }
};

struct FloorDivide : Functor<2, Domain::numbers, Signs::matter> {
  static constexpr OpDoc kDoc{"floor_divide", "a / b, rounded down. Dividing by an integer 0 gives 0.", "floordiv"};
  template <class T>
  NDOPS_HOST_DEVICE T operator()(T a, T b) const {
    if constexpr (Floating<T>) {
      if (b == 0) return a / b;
      // floor(a / b) could round up to the next integer, and then disagree with `remainder`.
      const T rest = std::fmod(a, b);
      const T quotient = std::rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
      return quotient == 0 ? std::copysign(T(0), a / b) : quotient;
    } else {
      if (b == 0) return 0;
      if (is_negative(b) && b == T(-1)) return Negative()(a);
      return T(a / b - (a % b != 0 && is_negative(a) != is_negative(b) ? 1 : 0));
    }
  }
};

struct Pow : Functor<2, Domain::numbers, Signs::matter> {
  static constexpr OpDoc kDoc{"pow", "a to the power b. Integers wrap, and their negative powers are truncated.",
                              "Pow"};
  template <class T>
  NDOPS_HOST_DEVICE T operator()(T a, T b) const {
    if constexpr (Floating<T>) {
      return std::pow(a, b);
    } else {
      if (is_negative(b) && a != 1 && a != T(-1)) return 0;
      Wrapping<T> power = 1, base = wrapping(a);
      for (auto bits = std::make_unsigned_t<T>(b); bits != 0; bits >>= 1, base *= base)
        power *= bits % 2 != 0 ? base : 1;
      return T(power);
    }
  }
};

/// Each functor in this list becomes an op.
using Arithmetic = std::variant<Add, Subtract, Multiply, Divide, FloorDivide, Remainder, Pow, Maximum, Minimum, Abs,
                                Negative, Sign, Square, Relu, Clip>;

}  // namespace ndops::detail::elementwise
