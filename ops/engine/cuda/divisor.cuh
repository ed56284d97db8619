// Division by a number that is known before the launch. NVRTC compiles it too.
#pragma once

#include "ops/element/arithmetic.hpp"

namespace ndops::detail {

template <class T>
struct Divided {
  T quotient, remainder;
};

/// Divides non-negative int64s by a fixed one, with a multiplication and a shift.
class Divisor {
 public:
  Divisor() = default;
  /// 0, the extent of an empty loop, is allowed, though nothing can be divided by it.
  Divisor(std::int64_t value) : value_(value), shift_(value > 0 ? ceil_log2(value) : 0) {
    const auto excess = static_cast<unsigned __int128>((std::uint64_t{1} << shift_) - value);
    if (excess != 0 && value > 0) magic_ = static_cast<std::uint64_t>((excess << 64) / value) + 1;
  }

  __host__ __device__ std::int64_t value() const { return value_; }
  __device__ __forceinline__ Divided<std::int64_t> divide(std::int64_t n) const {
    const auto quotient = static_cast<std::int64_t>((__umul64hi(n, magic_) + n) >> shift_);
    return {quotient, n - quotient * value_};
  }

 private:
  std::int64_t value_ = 1;
  std::uint64_t magic_ = 0;
  int shift_ = 0;
};

}  // namespace ndops::detail
