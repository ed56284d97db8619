// How C++ numbers take part in ops.
#pragma once

#include "ops/element/exact.hpp"
#include "ops/element/storage_switch.hpp"
#include "src/array/making.hpp"

namespace ndops::detail {

template <class T>
T number_as(Scalar number) {
  return number.visit([](auto value) { return static_cast<T>(value); });
}

/// The nearest value of a floating dtype.
template <class Given>
double rounded_to(DType dtype, Given value) {
  return switch_floating(dtype, [&]<class T>(T) { return convert<double>(convert<T>(value)); });
}

/// The Scalar for an integer that fits int64 or uint64.
inline Scalar integer_scalar(__int128 value) {
  return value < 0 ? Scalar(static_cast<std::int64_t>(value)) : Scalar(static_cast<std::uint64_t>(value));
}

/// A float may round to a floating dtype, but any other dtype must hold the number exactly.
inline void check_can_hold(const char* name, Scalar number, DType dtype) {
  const auto value = number_as<double>(number);
  const bool is_whole = value == std::trunc(value);
  if (is_floating(part_dtype(dtype)) ||
      (dtype == DType::boolean ? value == 0 || value == 1 : is_whole && truncates_into(number, dtype)))
    return;
  fail<ArgumentError>("'{}' must fit {}, got {}", name, dtype, to_string(number));
}

/// The dtype of a number that is compared with an array of `beside`. As in arithmetic a float rounds to a float array's
/// dtype, so that `x == 0.1` finds what `x.fill(0.1)` wrote. But no integer changes, and nothing turns to 0 or
/// infinity.
inline DType dtype_for_comparing(Scalar number, std::optional<DType> beside) {
  const DType weak = dtype_for(number, beside == DType::boolean ? DType::uint8 : beside);
  if (is_complex(weak)) return dtype_for_comparing(number, part_dtype(weak));
  if (!is_floating(weak)) return number.fits(weak) ? weak : dtype_for(number);
  const bool survives = number.visit([&]<class Given>(Given value) {
    const double rounded = rounded_to(weak, value);
    if constexpr (Floating<Given>) return (rounded == 0) == (value == 0) && std::isinf(rounded) == std::isinf(value);
    else return compare_exactly(static_cast<Widest<Given>>(value), rounded) == Ordering::equal;
  });
  return survives ? weak : dtype_for(number);
}

}  // namespace ndops::detail
