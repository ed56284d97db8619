#include <algorithm>
#include <ndops/dtype.hpp>
#include <ostream>

#include "shape/fail.hpp"

namespace ndops {

std::string_view to_string(DType dtype) {
  constexpr std::string_view kNames[] = {"bool",   "int8",   "int16",   "int32",    "int64",   "uint8",  "uint16",
                                         "uint32", "uint64", "float16", "bfloat16", "float32", "float64"};
  const auto index = static_cast<std::size_t>(dtype);
  return index < std::size(kNames) ? kNames[index] : "unknown";
}

DType parse_dtype(std::string_view name) {
  for (const DType dtype : kDTypes) {
    if (to_string(dtype) == name) return dtype;
  }
  fail<DTypeError>("a dtype must be one of {}, got '{}'", joined(kDTypes), name);
}

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << to_string(dtype); }

DType promote(DType a, DType b) {
  const auto [low, high] = std::minmax(a, b);
  if (low == DType::float16 && high == DType::bfloat16) return DType::float32;
  if (!is_signed_integer(low) || !is_unsigned_integer(high)) return high;
  if (high == DType::uint64) fail<DTypeError>("no dtype holds both {} and {}; cast one of them", a, b);
  const DType holds_high = high == DType::uint8 ? DType::int16 : high == DType::uint16 ? DType::int32 : DType::int64;
  return std::max(low, holds_high);
}

std::optional<DType> lossless_dtype(DType a, DType b) {
  const auto [low, high] = std::minmax(a, b);
  if (is_signed_integer(low) && high == DType::uint64) return std::nullopt;
  if (!is_integer(low) || !is_floating(high) || size_of(low) == 1) return promote(low, high);
  if (size_of(low) == 8) return std::nullopt;
  return promote(size_of(low) == 2 ? DType::float32 : DType::float64, high);
}

}  // namespace ndops
