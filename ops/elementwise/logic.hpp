// The functors of comparisons, logic and bits.
#pragma once

#include <cmath>
#include <variant>

#include "ops/element/exact.hpp"
#include "ops/elementwise/functor.hpp"

namespace ndops::detail::elementwise {

/// The six comparisons share their kernels, as the one `Kernel` that is told which outcomes are true.
struct Comparison : Functor<2, Domain::any, Signs::matter> {
  using Kernel = Comparison;
  static constexpr bool kReturnsBool = true, kIsComparison = true;

  template <class T>
  NDOPS_HOST_DEVICE bool operator()(T a, T b) const {
    // Only not_equal is true of a NaN, so it is taken as the opposite of equal. This form compiles without branches.
    const bool negates = below & above;
    return (((a < b) & (below != negates)) | ((a == b) & (same != negates)) | ((a > b) & (above != negates))) !=
           negates;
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
  static constexpr bool kReturnsBool = true;
};

// clang-format off
struct Equal : TrueIf<false, true, false> { static constexpr OpDoc kDoc{"equal", "a == b.", "equals"}; };
struct NotEqual : TrueIf<true, false, true> { static constexpr OpDoc kDoc{"not_equal", "a != b.", "not_equals"}; };
struct Less : TrueIf<true, false, false> { static constexpr OpDoc kDoc{"less", "a < b."}; };
struct LessEqual : TrueIf<true, true, false> { static constexpr OpDoc kDoc{"less_equal", "a <= b."}; };
struct Greater : TrueIf<false, false, true> { static constexpr OpDoc kDoc{"greater", "a > b."}; };
struct GreaterEqual : TrueIf<false, true, true> { static constexpr OpDoc kDoc{"greater_equal", "a >= b."}; };

struct Isnan : Test<Domain::any> {
  static constexpr OpDoc kDoc{"isnan", "Whether x is NaN."};
  template <class T> NDOPS_HOST_DEVICE bool operator()(T x) const { return is_nan(x); }
};
struct Isfinite : Test<Domain::any> {
  static constexpr OpDoc kDoc{"isfinite", "Whether x is neither infinite nor NaN."};
  template <class T> NDOPS_HOST_DEVICE bool operator()(T x) const { return !is_nan(x - x); }
};
struct Isinf : Test<Domain::any> {
  static constexpr OpDoc kDoc{"isinf", "Whether x is an infinity."};
  template <class T> NDOPS_HOST_DEVICE bool operator()(T x) const { return !is_nan(x) && is_nan(x - x); }
};

struct LogicalAnd : Functor<2, Domain::logical> {
  static constexpr OpDoc kDoc{"logical_and", "Whether both are nonzero.", "boolean_and"};
  NDOPS_HOST_DEVICE bool operator()(bool a, bool b) const { return a && b; }
};
struct LogicalOr : Functor<2, Domain::logical> {
  static constexpr OpDoc kDoc{"logical_or", "Whether either is nonzero.", "boolean_or"};
  NDOPS_HOST_DEVICE bool operator()(bool a, bool b) const { return a || b; }
};
struct LogicalXor : Functor<2, Domain::logical> {
  static constexpr OpDoc kDoc{"logical_xor", "Whether just one is nonzero.", "boolean_xor"};
  NDOPS_HOST_DEVICE bool operator()(bool a, bool b) const { return a != b; }
};
struct LogicalNot : Functor<1, Domain::logical> {
  static constexpr OpDoc kDoc{"logical_not", "Whether x is zero.", "boolean_not"};
  NDOPS_HOST_DEVICE bool operator()(bool x) const { return !x; }
};

struct BitwiseAnd : Functor<2, Domain::bits> {
  static constexpr OpDoc kDoc{"bitwise_and", "a & b."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return T(a & b); }
};
struct BitwiseOr : Functor<2, Domain::bits> {
  static constexpr OpDoc kDoc{"bitwise_or", "a | b."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return T(a | b); }
};
struct BitwiseXor : Functor<2, Domain::bits> {
  static constexpr OpDoc kDoc{"bitwise_xor", "a ^ b."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const { return T(a ^ b); }
};
struct BitwiseInvert : Functor<1, Domain::bits> {
  static constexpr OpDoc kDoc{"bitwise_invert", "~x; for bool, its opposite.", "toggle_bits"};
  template <class T> NDOPS_HOST_DEVICE T operator()(T x) const { return T(x ^ T(-1)); }
};
struct BitwiseLeftShift : Functor<2, Domain::integers> {
  static constexpr OpDoc kDoc{"bitwise_left_shift", "a << b. A shift that is negative or too long leaves no bits."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const {
    return b < 8 * sizeof(T) ? T(wrapping(a) << b) : T(0);
  }
};
struct BitwiseRightShift : Functor<2, Domain::integers, Signs::matter> {
  static constexpr OpDoc kDoc{"bitwise_right_shift", "a >> b. A shift that is negative or too long leaves the sign."};
  template <class T> NDOPS_HOST_DEVICE T operator()(T a, T b) const {
    return wrapping(b) < 8 * sizeof(T) ? T(a >> b) : T(is_negative(a) ? -1 : 0);
  }
};

struct Where : Functor<3, Domain::any> {
  static constexpr OpDoc kDoc{"where", "a where the condition is nonzero, and b elsewhere."};
  static constexpr bool kHasCondition = true;
  template <class Condition, class T> NDOPS_HOST_DEVICE T operator()(Condition condition, T a, T b) const {
    return condition != 0 ? a : b;
  }
};
// clang-format on

/// Each functor in this list becomes an op.
using Logic = std::variant<Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, LogicalAnd, LogicalOr, LogicalXor,
                           LogicalNot, BitwiseAnd, BitwiseOr, BitwiseXor, BitwiseInvert, BitwiseLeftShift,
                           BitwiseRightShift, Isnan, Isinf, Isfinite, Where>;

}  // namespace ndops::detail::elementwise
