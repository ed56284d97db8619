// From a run-time dtype to a compile-time type. Each switch throws DTypeError for a dtype outside its set.
// For authors of ops.
#pragma once

#include <ndops/dtype.hpp>

namespace NDOPS_API ndops {

/// Calls `f(T{})` with the element type of a floating dtype.
template <class F>
decltype(auto) switch_floating(DType dtype, F&& f) {
  switch (dtype) {
    case DType::float16: return f(float16{});
    case DType::bfloat16: return f(bfloat16{});
    case DType::float32: return f(float{});
    case DType::float64: return f(double{});
    default: detail::throw_unexpected_dtype(dtype, "a float");
  }
}

/// Calls `f(T{})` with the element type of a real dtype.
template <class F>
decltype(auto) switch_dtype(DType dtype, F&& f) {
  switch (dtype) {
    case DType::boolean: return f(bool{});
    case DType::int8: return f(std::int8_t{});
    case DType::int16: return f(std::int16_t{});
    case DType::int32: return f(std::int32_t{});
    case DType::int64: return f(std::int64_t{});
    case DType::uint8: return f(std::uint8_t{});
    case DType::uint16: return f(std::uint16_t{});
    case DType::uint32: return f(std::uint32_t{});
    case DType::uint64: return f(std::uint64_t{});
    case DType::float16:
    case DType::bfloat16:
    case DType::float32:
    case DType::float64: return switch_floating(dtype, f);
    default: detail::throw_unexpected_dtype(dtype, "a real dtype");
  }
}

/// Calls `f(T{})` with the unsigned integer type as wide as `dtype`: for code that only moves bits.
template <class F>
decltype(auto) switch_width(DType dtype, F&& f) {
  switch (size_of(dtype)) {
    case 1: return f(std::uint8_t{});
    case 2: return f(std::uint16_t{});
    case 4: return f(std::uint32_t{});
    case 8: return f(std::uint64_t{});
    default: detail::throw_unexpected_dtype(dtype, "of 1, 2, 4 or 8 bytes");
  }
}

}  // namespace NDOPS_API ndops
