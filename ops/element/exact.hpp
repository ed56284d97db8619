// Comparing numbers of different types by their exact values.
#pragma once

#include "ops/element/arithmetic.hpp"

namespace ndops::detail {

enum class Ordering : std::uint8_t { less, equal, greater, unordered };

/// The type that holds every value of T's kind.
template <class T>
using Widest =
    std::conditional_t<Floating<T>, double, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

#ifndef __CUDACC_RTC__
constexpr DType widest_dtype(DType dtype) {
  return is_floating(dtype) ? DType::float64 : is_signed_integer(dtype) ? DType::int64 : DType::uint64;
}
#endif

/// A and B are each one of the widest types.
template <class A, class B>
NDOPS_HOST_DEVICE Ordering compare_exactly(A a, B b) {
  if constexpr (std::same_as<A, B>) {
    return a < b ? Ordering::less : a == b ? Ordering::equal : a > b ? Ordering::greater : Ordering::unordered;
  } else if constexpr (Floating<B>) {
    // Rounding keeps order, so only a tie is in doubt. Then b is a whole number, which fits A or is just above it.
    const auto rounded = static_cast<double>(a);
    if (rounded != b) return compare_exactly(rounded, b);
    return b == static_cast<double>(std::numeric_limits<A>::max()) ? Ordering::less
                                                                   : compare_exactly(a, static_cast<A>(b));
  } else if constexpr (std::same_as<A, std::int64_t>) {
    return a < 0 ? Ordering::less : compare_exactly(static_cast<B>(a), b);
  } else {
    const Ordering swapped = compare_exactly(b, a);
    return swapped == Ordering::less ? Ordering::greater : swapped == Ordering::greater ? Ordering::less : swapped;
  }
}

}  // namespace ndops::detail
