// C++ operators for the elementwise ops. They mean what NumPy's do, and run on the current context.
#pragma once

#include <ndops/ops/elementwise.hpp>

namespace NDOPS_API ndops {

/// Two arrays, or an array and a number in either order.
template <class B, class A>
concept OperandWith = std::convertible_to<A, ArrayOrScalar> && std::convertible_to<B, ArrayOrScalar> &&
                      (std::derived_from<A, NDArray> || std::derived_from<B, NDArray>);

// clang-format off
template <class A> NDArray operator+(const A& a, const OperandWith<A> auto& b) { return add(a, b); }
template <class A> NDArray operator-(const A& a, const OperandWith<A> auto& b) { return subtract(a, b); }
template <class A> NDArray operator*(const A& a, const OperandWith<A> auto& b) { return multiply(a, b); }
template <class A> NDArray operator/(const A& a, const OperandWith<A> auto& b) { return divide(a, b); }
template <class A> NDArray operator%(const A& a, const OperandWith<A> auto& b) { return remainder(a, b); }
template <class A> NDArray operator&(const A& a, const OperandWith<A> auto& b) { return bitwise_and(a, b); }
template <class A> NDArray operator|(const A& a, const OperandWith<A> auto& b) { return bitwise_or(a, b); }
template <class A> NDArray operator^(const A& a, const OperandWith<A> auto& b) { return bitwise_xor(a, b); }
template <class A> NDArray operator<<(const A& a, const OperandWith<A> auto& b) { return bitwise_left_shift(a, b); }
template <class A> NDArray operator>>(const A& a, const OperandWith<A> auto& b) { return bitwise_right_shift(a, b); }
template <class A> NDArray operator==(const A& a, const OperandWith<A> auto& b) { return equal(a, b); }
template <class A> NDArray operator!=(const A& a, const OperandWith<A> auto& b) { return not_equal(a, b); }
template <class A> NDArray operator<(const A& a, const OperandWith<A> auto& b) { return less(a, b); }
template <class A> NDArray operator<=(const A& a, const OperandWith<A> auto& b) { return less_equal(a, b); }
template <class A> NDArray operator>(const A& a, const OperandWith<A> auto& b) { return greater(a, b); }
template <class A> NDArray operator>=(const A& a, const OperandWith<A> auto& b) { return greater_equal(a, b); }
// clang-format on

inline NDArray operator-(const NDArray& x) { return negative(x); }
inline NDArray operator~(const NDArray& x) { return bitwise_invert(x); }
inline NDArray operator!(const NDArray& x) { return logical_not(x); }

/// These write the elements of `a`, which every view of them sees. The result must have its shape and dtype.
inline NDArray operator+=(const NDArray& a, ArrayOrScalar b) { return add(a, b, {}, {{a}}); }
inline NDArray operator-=(const NDArray& a, ArrayOrScalar b) { return subtract(a, b, {}, {{a}}); }
inline NDArray operator*=(const NDArray& a, ArrayOrScalar b) { return multiply(a, b, {}, {{a}}); }
inline NDArray operator/=(const NDArray& a, ArrayOrScalar b) { return divide(a, b, {}, {{a}}); }
inline NDArray operator%=(const NDArray& a, ArrayOrScalar b) { return remainder(a, b, {}, {{a}}); }
inline NDArray operator&=(const NDArray& a, ArrayOrScalar b) { return bitwise_and(a, b, {}, {{a}}); }
inline NDArray operator|=(const NDArray& a, ArrayOrScalar b) { return bitwise_or(a, b, {}, {{a}}); }
inline NDArray operator^=(const NDArray& a, ArrayOrScalar b) { return bitwise_xor(a, b, {}, {{a}}); }
inline NDArray operator<<=(const NDArray& a, ArrayOrScalar b) { return bitwise_left_shift(a, b, {}, {{a}}); }
inline NDArray operator>>=(const NDArray& a, ArrayOrScalar b) { return bitwise_right_shift(a, b, {}, {{a}}); }

}  // namespace NDOPS_API ndops
