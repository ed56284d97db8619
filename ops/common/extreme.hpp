#pragma once

#include "ops/common/arithmetic.hpp"

namespace ndops {

enum class Seek : std::uint8_t { minimum, maximum };

/// Turns the search for either extreme of any dtype stored as T into a search for the highest rank, so that one
/// kernel serves minima and maxima, signed and unsigned. NaN outranks everything.
template <class T>
class Extreme {
 public:
  using Rank = Wrapping<T>;

  Extreme(DType dtype, Seek seek) {
    if constexpr (Floating<T>) {
      turn_ = seek == Seek::maximum ? 1 : -1;
    } else {
      const std::uint64_t reversal = seek == Seek::maximum ? 0 : dtype == DType::boolean ? 1 : all_bits(dtype);
      turn_ = static_cast<Rank>(reversal ^ (is_signed_integer(dtype) ? sign_bit(dtype) : 0));
    }
  }

  NDOPS_HOST_DEVICE Rank rank(T value) const { return turned(widen(value)); }
  NDOPS_HOST_DEVICE T value(Rank rank) const { return convert<T>(turned(rank)); }

  NDOPS_HOST_DEVICE static Rank lowest() {
    if constexpr (Floating<T>) return -std::numeric_limits<Rank>::infinity();
    else return 0;
  }
  NDOPS_HOST_DEVICE static bool beats(Rank challenger, Rank holder) {
    if constexpr (Floating<T>) return !(challenger <= holder) && holder == holder;
    else return challenger > holder;
  }

 private:
  NDOPS_HOST_DEVICE Rank turned(Rank x) const {
    if constexpr (Floating<T>) return x * turn_;
    else return x ^ turn_;
  }

  Rank turn_;
};

}  // namespace ndops
