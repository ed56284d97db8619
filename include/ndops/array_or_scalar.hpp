#pragma once

#include <ndops/ndarray.hpp>
#include <variant>

namespace NDOPS_API ndops {

/// An argument that may be an array or a C++ number. A number does not widen an array of its own kind or a higher one.
/// It only refers to an array, so it is for parameters and not for variables.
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

}  // namespace NDOPS_API ndops
