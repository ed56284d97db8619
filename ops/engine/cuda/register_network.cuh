// Batcher's networks for any number of items in a thread's registers. `exchange(low, high)` orders the two
// items with those numbers, which are constants once the loops are unrolled.
#pragma once

#include <bit>

#include "ops/engine/cuda/launch.cuh"

namespace ndops::detail::sorting {

// Recent GPUs issue integer comparisons, selections, min and max at half rate, so part of an exchange goes to the
// multiply-add pipe. Constants that the compiler cannot see keep it from folding that away.
static __constant__ unsigned kOpaqueOne = 1, kOpaqueMinusOne = ~0U;

__device__ __forceinline__ void copy_if(bool copy, unsigned& to, unsigned from) {
  asm("{.reg .pred p; setp.ne.u32 p, %3, 0; @p mul.lo.u32 %0, %1, %2;}"
      : "+r"(to)
      : "r"(from), "r"(kOpaqueOne), "r"(unsigned{copy}));
}

template <unsigned N>
inline constexpr int kNextPowerOfTwo = static_cast<int>(std::bit_ceil(N));

/// Merges Left sorted items, from First on, with the Right after them, as the middle of a network for a power of two.
template <int First, int Left, int Right, class Exchange>
__device__ __forceinline__ void merge_registers(Exchange exchange) {
  constexpr int kHalf = kNextPowerOfTwo<(Left > Right ? Left : Right)>, kSkipped = kHalf - Left;
#pragma unroll
  for (int distance = kHalf; distance > 0; distance /= 2) {
#pragma unroll
    for (int i = kSkipped; i < kHalf + Right; ++i) {
      if (i + distance < kHalf + Right && (distance == kHalf || (i & distance) != 0))
        exchange(First + i - kSkipped, First + i + distance - kSkipped);
    }
  }
}

template <int First, int Count, class Exchange>
__device__ __forceinline__ void sort_registers(Exchange exchange) {
  if constexpr (Count > 1) {
    sort_registers<First, Count / 2>(exchange);
    sort_registers<First + Count / 2, Count - Count / 2>(exchange);
    merge_registers<First, Count / 2, Count - Count / 2>(exchange);
  }
}

/// Sorts each bitonic run of Count among N items. Taken as a matrix, a run is sorted by its columns and then its rows.
template <int N, int Count = N, class Exchange>
__device__ __forceinline__ void sort_bitonic_registers(Exchange exchange) {
  if constexpr (Count > 1) {
    constexpr int kRows = Count % 2 == 0 ? 2 : Count % 3 == 0 ? 3 : Count, kColumns = Count / kRows;
#pragma unroll
    for (int column = 0; column < N / kRows; ++column) {
      const int top = column / kColumns * Count + column % kColumns;
      sort_registers<0, kRows>([&](int low, int high) { exchange(top + low * kColumns, top + high * kColumns); });
    }
    sort_bitonic_registers<N, kColumns>(exchange);
  }
}

}  // namespace ndops::detail::sorting
