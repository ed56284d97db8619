#include <algorithm>
#include <ndops/dtype.hpp>
#include <ostream>

#include "shape/fail.hpp"
#include "src/array/making.hpp"

namespace ndops {

using namespace detail;

namespace {

static_assert(
    [] {
      for (std::size_t i = 0; i < kDTypes.size(); ++i) {
        if (static_cast<std::size_t>(kDTypes[i]) != i) return false;
      }
      return true;
    }(),
    "kDTypeTraits must follow the enum");

/// The two, with the one of the lower kind first, or else the narrower.
std::pair<DType, DType> in_order(DType a, DType b) {
  return std::minmax(a, b, [](DType x, DType y) {
    return std::pair(traits_of(x).kind, size_of(x)) < std::pair(traits_of(y).kind, size_of(y));
  });
}

}  // namespace

void detail::throw_unexpected_dtype(DType dtype, const char* expected) {
  fail<DTypeError>("'dtype' must be {}, got {}", expected,
                   is_dtype(dtype) ? text("{}", dtype) : text("{}", static_cast<int>(dtype)));
}

std::string_view to_string(DType dtype) { return detail::is_dtype(dtype) ? traits_of(dtype).name : "unknown"; }

DType parse_dtype(std::string_view name) {
  for (const DType dtype : kDTypes) {
    if (to_string(dtype) == name) return dtype;
  }
  fail<DTypeError>("a dtype must be one of {}, got '{}'", joined(kDTypes), name);
}

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << to_string(dtype); }

DType promote(DType a, DType b) {
  if (a == b) return a;
  const auto [low, high] = in_order(a, b);
  if (is_float8(high)) fail<DTypeError>("{} only stores, and does not combine with {}; cast it first", high, low);
  if (is_complex(high)) return complex_of(promote(part_dtype(low), part_dtype(high)));
  if (is_floating(low) && size_of(high) == 2) return DType::float32;
  if (!is_signed_integer(low) || !is_unsigned_integer(high)) return high;
  if (high == DType::uint64) fail<DTypeError>("no dtype holds both {} and {}; cast one of them", a, b);
  const DType holds_high = high == DType::uint8 ? DType::int16 : high == DType::uint16 ? DType::int32 : DType::int64;
  return in_order(low, holds_high).second;
}

std::optional<DType> lossless_dtype(DType a, DType b) {
  const auto [low, high] = in_order(a, b);
  if (is_complex(high)) {
    const std::optional<DType> part = lossless_dtype(part_dtype(low), part_dtype(high));
    return part ? std::optional(complex_of(*part)) : std::nullopt;
  }
  if (is_signed_integer(low) && high == DType::uint64) return std::nullopt;
  if (!is_integer(low) || !is_floating(high) || size_of(low) == 1) return promote(low, high);
  if (size_of(low) == 8) return std::nullopt;
  return promote(size_of(low) == 2 ? DType::float32 : DType::float64, high);
}

}  // namespace ndops
