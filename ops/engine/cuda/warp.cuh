// Collectives of a warp and of a block.
#pragma once

#include <cstring>

#include "ops/engine/cuda/launch.cuh"

namespace ndops::detail {

inline constexpr int kWarp = 32;
inline constexpr unsigned kWholeWarp = ~0U;

__device__ __forceinline__ int lane_id() { return static_cast<int>(threadIdx.x) % kWarp; }
__device__ __forceinline__ int warp_id() { return static_cast<int>(threadIdx.x) / kWarp; }

/// A value of any type as the 32-bit words that shuffles and flags carry.
template <class T>
struct Words {
  static constexpr int kCount = ceil_div(sizeof(T), 4);
  unsigned at[kCount] = {};

  Words() = default;
  __device__ __forceinline__ explicit Words(const T& value) { std::memcpy(at, &value, sizeof(T)); }
  __device__ __forceinline__ T value() const {
    T result;
    std::memcpy(&result, at, sizeof(T));
    return result;
  }
};

/// Moves a value of any type between lanes, by `shuffle(word)` on each of its words.
template <class T, class Shuffle>
__device__ __forceinline__ T shuffle_words(const T& value, Shuffle shuffle) {
  Words<T> words(value);
#pragma unroll
  for (unsigned& word : words.at) word = shuffle(word);
  return words.value();
}
template <class T>
__device__ __forceinline__ T shuffle_from(const T& value, int lane) {
  return shuffle_words(value, [=](unsigned word) { return __shfl_sync(kWholeWarp, word, lane); });
}
template <class T>
__device__ __forceinline__ T shuffle_up(const T& value, int distance) {
  return shuffle_words(value, [=](unsigned word) { return __shfl_up_sync(kWholeWarp, word, distance); });
}
template <class T>
__device__ __forceinline__ T shuffle_down(const T& value, int distance) {
  return shuffle_words(value, [=](unsigned word) { return __shfl_down_sync(kWholeWarp, word, distance); });
}
template <class T>
__device__ __forceinline__ T shuffle_xor(const T& value, int mask) {
  return shuffle_words(value, [=](unsigned word) { return __shfl_xor_sync(kWholeWarp, word, mask); });
}

/// The sum of `value` over this lane and the lower ones.
template <class T>
__device__ __forceinline__ T warp_inclusive_sum(T value) {
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const T earlier = __shfl_up_sync(kWholeWarp, value, distance);
    if (lane_id() >= distance) value += earlier;
  }
  return value;
}

template <class T>
  requires(sizeof(T) == 4)
__device__ __forceinline__ T warp_sum(T value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kWholeWarp, value);
#else
  return __shfl_sync(kWholeWarp, warp_inclusive_sum(value), kWarp - 1);
#endif
}

template <class T>
__device__ __forceinline__ T warp_max(T value) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 4) return __reduce_max_sync(kWholeWarp, value);
  else
#endif
  {
#pragma unroll
    for (int distance = 1; distance < kWarp; distance *= 2) {
      const T other = __shfl_xor_sync(kWholeWarp, value, distance);
      value = other > value ? other : value;
    }
    return value;
  }
}

__device__ __forceinline__ unsigned warp_or(unsigned bits) {
#if __CUDA_ARCH__ >= 800
  return __reduce_or_sync(kWholeWarp, bits);
#else
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) bits |= __shfl_xor_sync(kWholeWarp, bits, distance);
  return bits;
#endif
}

/// The lowest lane on which `test` holds, or -1.
__device__ __forceinline__ int first_lane_with(bool test) { return __ffs(__ballot_sync(kWholeWarp, test)) - 1; }

template <class T>
struct PrefixSum {
  T prefix, total;
};

/// The sum of `value` over the lower threads, and over all. Two calls need a barrier between them.
template <class T>
__device__ __forceinline__ PrefixSum<T> block_exclusive_sum(T value) {
  __shared__ T warp_totals[kWarp];
  const T inclusive = warp_inclusive_sum(value);
  if (lane_id() == kWarp - 1) warp_totals[warp_id()] = inclusive;
  __syncthreads();
  const T own = lane_id() * kWarp < blockDim.x ? warp_totals[lane_id()] : 0;
  const T warps_inclusive = warp_inclusive_sum(own);
  return {__shfl_sync(kWholeWarp, warps_inclusive - own, warp_id()) + inclusive - value,
          __shfl_sync(kWholeWarp, warps_inclusive, kWarp - 1)};
}

/// Numbers blocks in the order that they start, so that a block only ever waits for ones that are running.
__device__ __forceinline__ unsigned take_ticket(unsigned* counter) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(counter, 1U);
  __syncthreads();
  return ticket;
}

}  // namespace ndops::detail
