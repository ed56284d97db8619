#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <ndops/float16.hpp>
#include <optional>
#include <string_view>

namespace NDOPS_API ndops {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
};

inline constexpr DType kDTypes[] = {DType::boolean,  DType::int8,    DType::int16,  DType::int32,  DType::int64,
                                    DType::uint8,    DType::uint16,  DType::uint32, DType::uint64, DType::float16,
                                    DType::bfloat16, DType::float32, DType::float64};

/// Bytes in one element.
constexpr int size_of(DType dtype) {
  return static_cast<int>(0x8422'8421'8421'1ULL >> 4 * static_cast<int>(dtype) & 0xF);  // a hex digit for each dtype
}
constexpr bool is_signed_integer(DType dtype) { return dtype >= DType::int8 && dtype <= DType::int64; }
constexpr bool is_unsigned_integer(DType dtype) { return dtype >= DType::uint8 && dtype <= DType::uint64; }
constexpr bool is_integer(DType dtype) { return is_signed_integer(dtype) || is_unsigned_integer(dtype); }
constexpr bool is_floating(DType dtype) { return dtype >= DType::float16; }

/// "bool", "int8", ..., "float64".
std::string_view to_string(DType dtype);
DType parse_dtype(std::string_view name);
std::ostream& operator<<(std::ostream& stream, DType dtype);

/// The dtype in which arrays of `a` and `b` combine. Throws for uint64 with a signed integer.
DType promote(DType a, DType b);
/// The narrowest dtype that holds every value of both. There is none for a 64-bit integer with a float, or for uint64
/// with a signed integer.
std::optional<DType> lossless_dtype(DType a, DType b);

template <class T>
concept HalfFloat = std::same_as<T, float16> || std::same_as<T, bfloat16>;
template <class T>
concept Floating = HalfFloat<T> || std::same_as<T, float> || std::same_as<T, double>;
/// A C++ type that an array can hold.
template <class T>
concept Element = Floating<T> || (std::integral<T> && sizeof(T) <= 8);

template <Element T>
inline constexpr DType dtype_of = [] {
  if (std::same_as<T, bool>) return DType::boolean;
  if (HalfFloat<T>) return std::same_as<T, float16> ? DType::float16 : DType::bfloat16;
  if (Floating<T>) return sizeof(T) == 4 ? DType::float32 : DType::float64;
  const DType narrowest = std::is_signed_v<T> ? DType::int8 : DType::uint8;
  return static_cast<DType>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
}();

}  // namespace NDOPS_API ndops
