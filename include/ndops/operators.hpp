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
/// `add`.
template <class A> NDArray operator+(const A& a, const OperandWith<A> auto& b) { return add(a, b); }
/// `subtract`.
template <class A> NDArray operator-(const A& a, const OperandWith<A> auto& b) { return subtract(a, b); }
/// `multiply`.
template <class A> NDArray operator*(const A& a, const OperandWith<A> auto& b) { return multiply(a, b); }
/// `divide`.
template <class A> NDArray operator/(const A& a, const OperandWith<A> auto& b) { return divide(a, b); }
/// `remainder`.
template <class A> NDArray operator%(const A& a, const OperandWith<A> auto& b) { return remainder(a, b); }
/// `bitwise_and`.
template <class A> NDArray operator&(const A& a, const OperandWith<A> auto& b) { return bitwise_and(a, b); }
/// `bitwise_or`.
template <class A> NDArray operator|(const A& a, const OperandWith<A> auto& b) { return bitwise_or(a, b); }
/// `bitwise_xor`.
template <class A> NDArray operator^(const A& a, const OperandWith<A> auto& b) { return bitwise_xor(a, b); }
/// `bitwise_left_shift`.
template <class A> NDArray operator<<(const A& a, const OperandWith<A> auto& b) { return bitwise_left_shift(a, b); }
/// `bitwise_right_shift`.
template <class A> NDArray operator>>(const A& a, const OperandWith<A> auto& b) { return bitwise_right_shift(a, b); }
/// `equal`.
template <class A> NDArray operator==(const A& a, const OperandWith<A> auto& b) { return equal(a, b); }
/// `not_equal`.
template <class A> NDArray operator!=(const A& a, const OperandWith<A> auto& b) { return not_equal(a, b); }
/// `less`.
template <class A> NDArray operator<(const A& a, const OperandWith<A> auto& b) { return less(a, b); }
/// `less_equal`.
template <class A> NDArray operator<=(const A& a, const OperandWith<A> auto& b) { return less_equal(a, b); }
/// `greater`.
template <class A> NDArray operator>(const A& a, const OperandWith<A> auto& b) { return greater(a, b); }
/// `greater_equal`.
template <class A> NDArray operator>=(const A& a, const OperandWith<A> auto& b) { return greater_equal(a, b); }
// clang-format on

/// `negative`.
inline NDArray operator-(const NDArray& x) { return negative(x); }
/// `bitwise_invert`.
inline NDArray operator~(const NDArray& x) { return bitwise_invert(x); }
/// `logical_not`.
inline NDArray operator!(const NDArray& x) { return logical_not(x); }

namespace detail {
/// Writes `op(a, b)` over `a`.
NDArray update(const NDArray& a, Argument b, decltype(&add) op);
}  // namespace detail

/// `add` in place: it writes the elements of `a`, which every view of them sees. The result must have its shape. As in
/// NumPy, it is cast to the dtype of `a` if it is of the same kind: `float16_array += float32_array`.
inline NDArray operator+=(const NDArray& a, Argument b) { return detail::update(a, b, add); }
/// `subtract` in place, as `+=` is.
inline NDArray operator-=(const NDArray& a, Argument b) { return detail::update(a, b, subtract); }
/// `multiply` in place, as `+=` is.
inline NDArray operator*=(const NDArray& a, Argument b) { return detail::update(a, b, multiply); }
/// `divide` in place, as `+=` is.
inline NDArray operator/=(const NDArray& a, Argument b) { return detail::update(a, b, divide); }
/// `remainder` in place, as `+=` is.
inline NDArray operator%=(const NDArray& a, Argument b) { return detail::update(a, b, remainder); }
/// `bitwise_and` in place, as `+=` is.
inline NDArray operator&=(const NDArray& a, Argument b) { return detail::update(a, b, bitwise_and); }
/// `bitwise_or` in place, as `+=` is.
inline NDArray operator|=(const NDArray& a, Argument b) { return detail::update(a, b, bitwise_or); }
/// `bitwise_xor` in place, as `+=` is.
inline NDArray operator^=(const NDArray& a, Argument b) { return detail::update(a, b, bitwise_xor); }
/// `bitwise_left_shift` in place, as `+=` is.
inline NDArray operator<<=(const NDArray& a, Argument b) { return detail::update(a, b, bitwise_left_shift); }
/// `bitwise_right_shift` in place, as `+=` is.
inline NDArray operator>>=(const NDArray& a, Argument b) { return detail::update(a, b, bitwise_right_shift); }

}  // namespace NDOPS_API ndops
