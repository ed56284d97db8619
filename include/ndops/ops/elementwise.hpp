// Broadcasting arithmetic.
#pragma once

#include <ndops/call.hpp>
#include <variant>

namespace ndops {

/// An argument that may be an array or a C++ number. A number does not widen an array of its own kind or a higher one.
class ArrayOrScalar {
 public:
  ArrayOrScalar(const NDArray& array) : value_(&array) {}
  ArrayOrScalar(Scalar number) : value_(number) {}
  template <Element T>
  ArrayOrScalar(T number) : value_(Scalar(number)) {}

  /// Each is null unless the argument is of that kind.
  const NDArray* array() const { return number() != nullptr ? nullptr : std::get<const NDArray*>(value_); }
  const Scalar* number() const { return std::get_if<Scalar>(&value_); }

 private:
  std::variant<const NDArray*, Scalar> value_;
};

NDArray add(ArrayOrScalar a, ArrayOrScalar b, NoOptions options = {}, const Call& call = {});
NDArray multiply(ArrayOrScalar a, ArrayOrScalar b, NoOptions options = {}, const Call& call = {});

/// Two arrays, or an array and a number in either order.
template <class B, class A>
concept OperandWith = std::convertible_to<A, ArrayOrScalar> && std::convertible_to<B, ArrayOrScalar> &&
                      (std::derived_from<A, NDArray> || std::derived_from<B, NDArray>);

// clang-format off
template <class A> NDArray operator+(const A& a, const OperandWith<A> auto& b) { return add(a, b); }
template <class A> NDArray operator*(const A& a, const OperandWith<A> auto& b) { return multiply(a, b); }
// clang-format on

/// These write the elements of `a`, which every view of them sees. The result must have its shape and dtype.
inline NDArray operator+=(const NDArray& a, ArrayOrScalar b) { return add(a, b, {}, {.out = {a}}); }
inline NDArray operator*=(const NDArray& a, ArrayOrScalar b) { return multiply(a, b, {}, {.out = {a}}); }

}  // namespace ndops
