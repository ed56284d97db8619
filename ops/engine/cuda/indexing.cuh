// From a thread's number to its place in the operands, without dividing.
#pragma once

#include "ops/engine/cuda/divisor.cuh"
#include "ops/engine/cuda/launch.cuh"
#include "shape/loop.hpp"

namespace ndops::detail {

/// a / b for 0 <= a < 2^20 and b > 0, at a fifth of the cost of an integer division.
__device__ __forceinline__ int small_quotient(int a, int b) {
  return static_cast<int>(__fdividef(static_cast<float>(a) + 0.5F, static_cast<float>(b)));
}

__device__ __forceinline__ Divided<int> small_divide(int a, int b) {
  const int quotient = small_quotient(a, b);
  return {quotient, a - quotient * b};
}

/// A Loop as kernels take it.
template <int N>
class DeviceLoop {
 public:
  DeviceLoop() = default;
  DeviceLoop(const Loop<N>& loop) : rank_(loop.rank()) {
    for (int i = 0; i < rank_; ++i)
      axes_[i] = {i + 1 < rank_ ? loop[i].extent : 1, loop[i].strides};  // the last never divides
  }

  /// The offsets of the visit with this number.
  __device__ __forceinline__ Offsets<N> operator()(std::int64_t visit) const {
    Offsets<N> offsets{};
#pragma unroll 1
    for (int i = 0; i < rank_ - 1; ++i) {
      const auto [outer, steps] = axes_[i].extent.divide(visit);
      advance(offsets, i, steps);
      visit = outer;
    }
    if (rank_ > 0) advance(offsets, rank_ - 1, visit);
    return offsets;
  }

 private:
  __device__ __forceinline__ void advance(Offsets<N>& offsets, int axis, std::int64_t steps) const {
#pragma unroll
    for (int k = 0; k < N; ++k) offsets[k] += steps * axes_[axis].strides[k];
  }

  struct Axis {
    Divisor extent;
    Offsets<N> strides;
  };
  int rank_ = 0;
  Axis axes_[kMaxRank];
};

}  // namespace ndops::detail
