// What the library's own makers of arrays share.
#pragma once

#include <cmath>
#include <ndops/ndarray.hpp>

#include "shape/fail.hpp"
#include "src/memory/buffer.hpp"

namespace ndops::detail {

/// A caller can cast any number to a DType.
inline void check_is_dtype(DType dtype) {
  if (!is_dtype(dtype)) throw_unexpected_dtype(dtype, "a DType");
}

/// bool < integer < float < complex.
constexpr int kind_of(DType dtype) {
  return is_complex(dtype) ? 3 : is_floating(dtype) || is_float8(dtype) ? 2 : is_integer(dtype) ? 1 : 0;
}

/// The complex dtype in which to work on `dtype`: complex64 for the floats that it holds, and otherwise complex128.
constexpr DType complex_of(DType dtype) {
  return is_floating(part_dtype(dtype)) && size_of(part_dtype(dtype)) <= 4 ? DType::complex64 : DType::complex128;
}

/// A number's dtype: that of the arrays beside it, unless it is of a higher kind.
inline DType dtype_for(Scalar number, std::optional<DType> beside = {}) {
  if (beside && kind_of(*beside) >= kind_of(number.dtype())) return *beside;
  return is_integer(number.dtype()) && number.fits(DType::int64) ? DType::int64 : number.dtype();
}

inline void check_fits(std::string_view name, Scalar number, DType dtype) {
  if (!number.fits(dtype)) fail<ArgumentError>("'{}' must fit {}, got {}", name, dtype, to_string(number));
}

/// Whether an integer dtype holds a number once any fraction is dropped.
inline bool truncates_into(Scalar number, DType dtype) {
  if (!is_floating(number.dtype())) return number.fits(dtype);
  const double whole = std::trunc(number.visit([](auto value) { return static_cast<double>(value); }));
  const double limit = std::ldexp(1.0, 8 * size_of(dtype) - (is_signed_integer(dtype) ? 1 : 0));
  return whole < limit && whole >= (is_signed_integer(dtype) ? -limit : 0);
}

/// Marks a new array as standing for a C++ number, which can never change.
inline NDArray constant(NDArray number) {
  number.buffer()->make_read_only();
  return number;
}

}  // namespace ndops::detail
