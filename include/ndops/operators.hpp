// C++ operators for the elementwise ops. They mean what NumPy's do, and run on the current context.
#pragma once

#include <ndops/ops/elementwise.hpp>

namespace NDOPS_API ndops {

template <class T>
concept ArrayOrNumber = std::derived_from<T, NDArray> || std::convertible_to<T, Scalar>;
/// Two arrays, or an array and a number in either order.
template <class B, class A>
concept OperandWith =
    ArrayOrNumber<A> && ArrayOrNumber<B> && (std::derived_from<A, NDArray> || std::derived_from<B, NDArray>);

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

namespace detail {
/// Writes `op(a, b)` over `a`.
NDArray update(const NDArray& a, Argument b, decltype(&add) op);
}  // namespace detail

/// These write the elements of `a`, which every view of them sees. The result must have its shape. As in NumPy, it is
/// cast to the dtype of `a` if it is of the same kind: `float16_array += float32_array`.
inline NDArray operator+=(const NDArray& a, Argument b) { return detail::update(a, b, add); }
inline NDArray operator-=(const NDArray& a, Argument b) { return detail::update(a, b, subtract); }
inline NDArray operator*=(const NDArray& a, Argument b) { return detail::update(a, b, multiply); }
inline NDArray operator/=(const NDArray& a, Argument b) { return detail::update(a, b, divide); }
inline NDArray operator%=(const NDArray& a, Argument b) { return detail::update(a, b, remainder); }
inline NDArray operator&=(const NDArray& a, Argument b) { return detail::update(a, b, bitwise_and); }
inline NDArray operator|=(const NDArray& a, Argument b) { return detail::update(a, b, bitwise_or); }
inline NDArray operator^=(const NDArray& a, Argument b) { return detail::update(a, b, bitwise_xor); }
inline NDArray operator<<=(const NDArray& a, Argument b) { return detail::update(a, b, bitwise_left_shift); }
inline NDArray operator>>=(const NDArray& a, Argument b) { return detail::update(a, b, bitwise_right_shift); }

}  // namespace NDOPS_API ndops
