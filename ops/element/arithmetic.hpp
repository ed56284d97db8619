// Rounding of sizes, and the bits and widths of dtypes. NVRTC compiles it too, where there is no DType.
#pragma once

#include "src/array/convert.hpp"

namespace ndops::detail {

#ifdef __CUDA_ARCH__
inline constexpr bool kIsDeviceCode = true;
#else
inline constexpr bool kIsDeviceCode = false;
#endif

template <class A, class B>
NDOPS_HOST_DEVICE constexpr auto ceil_div(A a, B b) {
  return (a + b - 1) / b;
}

template <class A, class B>
NDOPS_HOST_DEVICE constexpr auto round_up(A a, B multiple) {
  return ceil_div(a, multiple) * multiple;
}

/// The least k with 2^k >= n.
constexpr int ceil_log2(std::int64_t n) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n - 1))); }

constexpr std::int64_t floor_power_of_two(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(n)));
}

/// The size of the equal pieces, each a multiple of `unit` and at most `most`, that cover `total` in the fewest.
constexpr std::int64_t even_piece(std::int64_t total, std::int64_t most, std::int64_t unit = 1) {
  if (total <= most) return total;
  if (most < unit) unit = 1;
  return round_up(ceil_div(total, ceil_div(total, most / unit * unit)), unit);
}

#ifndef __CUDACC_RTC__
/// The bits of +infinity in a floating dtype.
constexpr std::uint64_t infinity_bits(DType dtype) {
  switch (dtype) {
    case DType::float16: return float16::kInfinityBits;
    case DType::bfloat16: return bfloat16::kInfinityBits;
    case DType::float32: return 0x7F800000;
    case DType::float64: return 0x7FF0000000000000;
    default: throw_unexpected_dtype(dtype, "a float");
  }
}

constexpr std::uint64_t all_bits(DType dtype) { return ~std::uint64_t{0} >> (64 - 8 * size_of(dtype)); }
constexpr std::uint64_t sign_bit(DType dtype) { return std::uint64_t{1} << (8 * size_of(dtype) - 1); }

/// The bits of which a nonzero element has at least one.
constexpr std::uint64_t magnitude_bits(DType dtype) {
  return all_bits(dtype) & ~(is_floating(dtype) ? sign_bit(dtype) : 0);
}
#endif

template <int Bytes>
using UnsignedOfSize = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t, std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

/// The type for arithmetic on T that wraps without undefined behaviour: integers go unsigned, and at least 32 bits.
template <class T>
using Wrapping =
    std::conditional_t<Floating<T>, Widened<T>, std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>;

}  // namespace ndops::detail
