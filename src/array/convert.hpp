// The conversion between any two element types that `cast` promises, with the same results on CPU and GPU.
#pragma once

#include <limits>
#include <ndops/dtype.hpp>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace ndops::detail {

/// The type in which arithmetic on T is done.
template <class T>
using Widened = std::conditional_t<HalfFloat<T>, float, T>;

template <class T>
NDOPS_HOST_DEVICE Widened<T> widen(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<T, float16>) return __half2float(__ushort_as_half(value.bits));
  else if constexpr (std::same_as<T, bfloat16>) return __uint_as_float(unsigned{value.bits} << 16);
  else
#endif
    return value;
}

/// Rounds a float or a double to a 16-bit float.
template <HalfFloat To, class From>
NDOPS_HOST_DEVICE To narrow(From value) {
#ifdef __CUDA_ARCH__
  To result;
  if constexpr (std::same_as<To, float16>) result.bits = __half_as_ushort(__half(value));
  else result.bits = __bfloat16_as_ushort(__nv_bfloat16(value));
  return result;
#else
  return To(value);
#endif
}

/// An integer as a double that rounds to a 16-bit float as the integer itself would: bits that do not fit are
/// gathered into the lowest one that does.
template <std::integral From>
NDOPS_HOST_DEVICE double sticky_double(From value) {
  if constexpr (sizeof(From) == 8) {
    const auto rounded = static_cast<double>(value);
    if ((rounded >= 0x1p53 || rounded <= -0x1p53) && (value & 0xFFF) != 0) value = (value & ~From{0xFFF}) | 0x800;
  }
  return static_cast<double>(value);
}

template <class To, class From>
NDOPS_HOST_DEVICE To convert(From value) {
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (HalfFloat<From>) {
    return convert<To>(widen(value));
  } else if constexpr (std::same_as<To, bool>) {
    return value != 0;
  } else if constexpr (HalfFloat<To> && Floating<From>) {
    return narrow<To>(value);
  } else if constexpr (HalfFloat<To>) {
    if constexpr (sizeof(From) <= 2) return narrow<To>(static_cast<float>(value));
    else return narrow<To>(sticky_double(value));
  } else if constexpr (std::integral<To> && Floating<From>) {
    constexpr To kLowest = std::numeric_limits<To>::min();
    constexpr To kHighest = std::numeric_limits<To>::max();
    if (value != value) return 0;
    if (value <= static_cast<From>(kLowest)) return kLowest;
    return value >= static_cast<From>(kHighest) ? kHighest : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace ndops::detail
