// Loads and stores of elements whose dtype is chosen at run time, which keeps it out of a kernel's type.
#pragma once

#include "ops/element/arithmetic.hpp"

namespace ndops::detail {

/// Calls `f(T{})` with the element type of a floating dtype, or of another if Value is an integer. Unlike the public
/// switches it cannot throw, so a kernel may call it.
template <class Value, class F>
NDOPS_HOST_DEVICE void switch_element(DType dtype, F f) {
  if constexpr (Floating<Value>) {
    if (dtype == DType::float32) f(float{});
    else if (dtype == DType::float64) f(double{});
    else if (dtype == DType::float16) f(float16{});
    else f(bfloat16{});
  } else {
    if (size_of(dtype) == 8) f(std::uint64_t{});
    else if (dtype == DType::int32) f(std::int32_t{});
    else if (dtype == DType::uint32) f(std::uint32_t{});
    else if (dtype == DType::int16) f(std::int16_t{});
    else if (dtype == DType::uint16) f(std::uint16_t{});
    else if (dtype == DType::int8) f(std::int8_t{});
    else f(std::uint8_t{});
  }
}

/// Sets each value from the element at its offset. The loads are all in flight together.
template <class Value, int N>
NDOPS_HOST_DEVICE void load_values(Value (&values)[N], const void* data, DType dtype,
                                   const std::int64_t (&offsets)[N]) {
  switch_element<Value>(dtype, [&]<class T>(T) {
    T elements[N];
    for (int i = 0; i < N; ++i) elements[i] = static_cast<const T*>(data)[offsets[i]];
    for (int i = 0; i < N; ++i) values[i] = convert<Value>(elements[i]);
  });
}

/// A float as a Value that is one, and a bool or an integer as a Value that is an integer.
template <class Value>
NDOPS_HOST_DEVICE Value load_value(const void* data, DType dtype, std::int64_t offset) {
  Value value{};
  switch_element<Value>(dtype, [&]<class T>(T) { value = convert<Value>(static_cast<const T*>(data)[offset]); });
  return value;
}

/// Of any dtype.
NDOPS_HOST_DEVICE double load_double(const void* data, DType dtype, std::int64_t offset) {
  if (is_floating(dtype)) return load_value<double>(data, dtype, offset);
  const auto bits = load_value<std::uint64_t>(data, dtype, offset);
  return dtype == DType::uint64 ? static_cast<double>(bits) : static_cast<double>(static_cast<std::int64_t>(bits));
}

NDOPS_HOST_DEVICE std::uint64_t load_bits(const void* data, int width, std::int64_t offset) {
  if (width == 4) return static_cast<const std::uint32_t*>(data)[offset];
  if (width == 8) return static_cast<const std::uint64_t*>(data)[offset];
  return width == 2 ? static_cast<const std::uint16_t*>(data)[offset] : static_cast<const std::uint8_t*>(data)[offset];
}

NDOPS_HOST_DEVICE void store_bits(void* data, int width, std::int64_t offset, std::uint64_t bits) {
  if (width == 8) static_cast<std::uint64_t*>(data)[offset] = bits;
  else if (width == 4) static_cast<std::uint32_t*>(data)[offset] = static_cast<std::uint32_t>(bits);
  else if (width == 2) static_cast<std::uint16_t*>(data)[offset] = static_cast<std::uint16_t>(bits);
  else static_cast<std::uint8_t*>(data)[offset] = static_cast<std::uint8_t>(bits);
}

/// The inverse of `load_value`. An integer wraps.
template <class Value>
NDOPS_HOST_DEVICE void store_value(void* data, DType dtype, std::int64_t offset, Value value) {
  if constexpr (Floating<Value>) {
    switch_element<Value>(dtype, [&]<class T>(T) { static_cast<T*>(data)[offset] = convert<T>(value); });
  } else {
    store_bits(data, size_of(dtype), offset, static_cast<std::uint64_t>(value));
  }
}

}  // namespace ndops::detail
