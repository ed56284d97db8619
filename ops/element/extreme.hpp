// One order for minima and maxima.
#pragma once

#include "ops/element/arithmetic.hpp"

namespace ndops::detail {

enum class Seek : std::uint8_t { minimum, maximum };

/// Turns the search for either extreme of any dtype stored as T into a search for the highest ordered key, so that one
/// kernel serves minima and maxima, signed and unsigned. NaN beats everything.
template <class T>
class Extreme {
 public:
  using OrderedKey = Wrapping<T>;

  Extreme(DType dtype, Seek seek) {
    if constexpr (Floating<T>) {
      flip_ = seek == Seek::maximum ? 1 : -1;
    } else {
      const std::uint64_t reversal = seek == Seek::maximum ? 0 : dtype == DType::boolean ? 1 : all_bits(dtype);
      flip_ = static_cast<OrderedKey>(reversal ^ (is_signed_integer(dtype) ? sign_bit(dtype) : 0));
    }
  }

  NDOPS_HOST_DEVICE OrderedKey ordered_key(T value) const { return flipped(widen(value)); }
  NDOPS_HOST_DEVICE T value(OrderedKey key) const { return convert<T>(flipped(key)); }

  NDOPS_HOST_DEVICE static OrderedKey lowest() {
    if constexpr (Floating<T>) return -std::numeric_limits<OrderedKey>::infinity();
    else return 0;
  }
  NDOPS_HOST_DEVICE static bool beats(OrderedKey challenger, OrderedKey holder) {
    if constexpr (Floating<T>) return !(challenger <= holder) && holder == holder;
    else return challenger > holder;
  }

 private:
  NDOPS_HOST_DEVICE OrderedKey flipped(OrderedKey x) const {
    if constexpr (Floating<T>) return x * flip_;
    else return x ^ flip_;
  }

  OrderedKey flip_;
};

}  // namespace ndops::detail
