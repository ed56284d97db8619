// Parameter types that refuse the conversions by which C++ would change a number's meaning.
#pragma once

#include <ndops/api.h>

#include <concepts>
#include <cstdint>

namespace NDOPS_API ndops {

/// A bool that no number converts to. So `reduce_sum(x, {0, 1})` does not compile, where its 1 would be `keep_dims`.
class StrictBool {
 public:
  /// From a bool, and no other type.
  template <std::same_as<bool> Bool>
  constexpr StrictBool(Bool value) : value_(value) {}
  /// Its value.
  constexpr operator bool() const { return value_; }

 private:
  bool value_;
};

/// Any integer type but bool.
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

namespace detail {

[[noreturn]] void throw_huge_position(std::uint64_t position);

/// Throws IndexError for an unsigned position so large that it would turn negative, and count from the end.
template <Integer T>
constexpr std::int64_t signed_position(T position) {
  const auto result = static_cast<std::int64_t>(position);
  if (std::unsigned_integral<T> && result < 0) throw_huge_position(static_cast<std::uint64_t>(position));
  return result;
}

}  // namespace detail
}  // namespace NDOPS_API ndops
