// Division for kernels that it would otherwise bound, and that therefore index in 32 bits. NVRTC compiles it too.
#pragma once

#include "ops/engine/cuda/divisor.cuh"

namespace ndops::detail {

/// Whether a count, a position or a stride suits such a kernel, with room for it to step past the end.
inline bool fits_32_bits(std::int64_t value) {
  return (value < 0 ? -value : value) < std::numeric_limits<int>::max() - (1 << 20);
}

/// Divides non-negative ints by a fixed positive one, in a third of the instructions of a Divisor.
class Divisor32 {
 public:
  Divisor32() = default;
  Divisor32(std::int64_t value)
      : value_(static_cast<int>(value)),
        shift_(ceil_log2(value)),
        magic_(static_cast<unsigned>((((std::uint64_t{1} << shift_) - value) << 32) / value + 1)) {}

  __host__ __device__ int value() const { return value_; }
  __device__ __forceinline__ Divided<int> divide(int n) const {
    const auto quotient = static_cast<int>((__umulhi(n, magic_) + n) >> shift_);
    return {quotient, n - quotient * value_};
  }

 private:
  int value_ = 1, shift_ = 0;
  unsigned magic_ = 0;
};

}  // namespace ndops::detail
