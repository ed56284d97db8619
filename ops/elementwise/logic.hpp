#pragma once

#include <cmath>
#include <variant>

#include "ops/common/exact.hpp"
#include "ops/elementwise/functor.hpp"

namespace ndops::elementwise {

/// The six comparisons share their kernels, as the one `Kernel` that is told which outcomes are true.
struct Comparison : Functor<2, Domain::any, Signs::matter> {
  using Kernel = Comparison;
  static constexpr bool kTests = true, kCompares = true;

  template <class T>
  NDOPS_HOST_DEVICE bool operator()(T a, T b) const {
    return a < b ? below : a == b ? same : a > b ? above : below && above;
  }

  template <class A, class B>
  NDOPS_HOST_DEVICE bool operator()(A a, B b) const {
    const Ordering order = compare_exactly(a, b);
    return order == Ordering::less      ? below
           : order == Ordering::equal   ? same
           : order == Ordering::greater ? above
                                        : below && above;
  }

  bool below, same, above;
};

template <bool Below, bool Same, bool Above>
struct TrueIf : Comparison {
  constexpr TrueIf() : Comparison{{}, Below, Same, Above} {}
};

template <Domain Takes>
struct Test : Functor<1, Takes> {
  static constexpr bool kTests = true;
};

// clang-format off
struct Equal : TrueIf<false, true, false> { static constexpr About kAbout{"equal", "a == b.", "equals"}; };
struct NotEqual : TrueIf<true, false, true> { static constexpr About kAbout{"not_equal", "a != b.", "not_equals"}; };
struct Less : TrueIf<true, false, false> { static constexpr About kAbout{"less", "a < b."}; };
struct LessEqual : TrueIf<true, true, false> { static constexpr About kAbout{"less_equal", "a <= b."}; };
struct Greater : TrueIf<false, false, true> { static constexpr About kAbout{"greater", "a > b."}; };
struct GreaterEqual : TrueIf<false, true, true> { static constexpr About kAbout{"greater_equal", "a >= b."}; };

struct Isnan : Test<Domain::any> {
  static constexpr About kAbout{"isnan", "Whether x is NaN."};
  template <class T> NDOPS_HOST_DEVICE bool operator()(T x) const { return is_nan(x); }
};
struct Isfinite : Test<Domain::any> {
  static constexpr About kAbout{"isfinite", "Whether x is neither infinite nor NaN."};
  template <class T> NDOPS_HOST_DEVICE bool operator()(T x) const { return !is_nan(x - x); }
};
struct Isinf : Test<Domain::any> {
  static constexpr About kAbout{"isinf", "Whether x is an infinity."};
  template <class T> NDOPS_HOST_DEVICE bool operator()(T x) const { return !is_nan(x) && is_nan(x - x); }
};

struct LogicalAnd : Functor<2, Domain::truth> {
  static constexpr About kAbout{"logical_and", "Whether both are nonzero.", "boolean_and"};
  NDOPS_HOST_DEVICE bool operator()(bool a, bool b) const { return a && b; }
};
struct LogicalOr : Functor<2, Domain::truth> {
  static constexpr About kAbout{"logical_or", "Whether either is nonzero.", "boolean_or"};
  NDOPS_HOST_DEVICE bool operator()(bool a, bool b) const { return a || b; }
};
struct LogicalXor : Functor<2, Domain::truth> {
  static constexpr About kAbout{"logical_xor", "Whether just one is nonzero.", "boolean_xor"};
  NDOPS_HOST_DEVICE bool operator()(bool a, bool b) const { return a != b; }
};
struct LogicalNot : Functor<1, Domain::truth> {
  static constexpr About kAbout{"logical_not", "Whether x is zero.", "boolean_not"};
  NDOPS_HOST_DEVICE bool operator()(bool x) const { return !x; }
};

struct BitwiseAnd : Functor<2, Domain::bits> {
  static constexpr About kAbout{"bitwise_and", "a & b."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return T(a & b); }
};
struct BitwiseOr : Functor<2, Domain::bits> {
  static constexpr About kAbout{"bitwise_or", "a | b."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return T(a | b); }
};
struct BitwiseXor : Functor<2, Domain::bits> {
  static constexpr About kAbout{"bitwise_xor", "a ^ b."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return T(a ^ b); }
};
struct BitwiseInvert : Functor<1, Domain::bits> {
  static constexpr About kAbout{"bitwise_invert", "~x; for bool, its opposite.", "toggle_bits"};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return T(x ^ T(-1)); }
};
struct BitwiseLeftShift : Functor<2, Domain::integers> {
  static constexpr About kAbout{"bitwise_left_shift", "a << b. A shift that is negative or too long leaves no bits."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const {
    return b < 8 * sizeof(T) ? T(wrapping(a) << b) : T(0);
  }
};
struct BitwiseRightShift : Functor<2, Domain::integers, Signs::matter> {
  static constexpr About kAbout{"bitwise_right_shift", "a >> b. A shift that is negative or too long leaves the sign."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const {
    return wrapping(b) < 8 * sizeof(T) ? T(a >> b) : T(is_negative(a) ? -1 : 0);
  }
};

struct Where : Functor<3, Domain::any> {
  static constexpr About kAbout{"where", "a where the condition is nonzero, and b elsewhere."};
  static constexpr bool kChooses = true;
  template <class T> NDOPS_HOST_DEVICE T operator()(bool condition, T a, T b) const { return condition ? a : b; }
};
// clang-format on

/// Each functor in this list becomes an op.
using Logic = std::variant<Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, LogicalAnd, LogicalOr, LogicalXor,
                           LogicalNot, BitwiseAnd, BitwiseOr, BitwiseXor, BitwiseInvert, BitwiseLeftShift,
                           BitwiseRightShift, Isnan, Isinf, Isfinite, Where>;

}  // namespace ndops::elementwise
