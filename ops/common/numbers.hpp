// How C++ numbers take part in ops.
#pragma once

#include <ndops/array_or_scalar.hpp>
#include <optional>

#include "shape/fail.hpp"
#include "src/array/making.hpp"

namespace ndops {

/// bool < integer < float.
constexpr int kind_of(DType dtype) { return is_floating(dtype) ? 2 : is_integer(dtype) ? 1 : 0; }

/// That of the arrays beside the number, unless it is of a higher kind.
inline DType dtype_for(Scalar number, std::optional<DType> beside = {}) {
  if (beside && kind_of(*beside) >= kind_of(number.dtype())) return *beside;
  return is_integer(number.dtype()) && number.fits(DType::int64) ? DType::int64 : number.dtype();
}

inline void check_fits(const char* name, Scalar number, DType dtype) {
  if (!number.fits(dtype)) fail<ArgumentError>("'{}' must fit {}, got {}", name, dtype, to_string(number));
}

inline NDArray as_array(const char* name, ArrayOrScalar argument, std::optional<DType> beside) {
  if (argument.array() != nullptr) return *argument.array();
  const DType dtype = dtype_for(*argument.number(), beside);
  check_fits(name, *argument.number(), dtype);
  return detail::constant(NDArray::scalar(*argument.number(), dtype));
}

template <class T>
T number_as(Scalar number) {
  return number.visit([](auto value) { return static_cast<T>(value); });
}

/// Calls `f`, and names `op` in any error from it.
template <class F>
auto on_behalf_of(std::string_view op, F f) try {
  return f();
} catch (Error& error) {
  if (error.op().empty()) error.set_op(op);
  throw;
}

}  // namespace ndops
