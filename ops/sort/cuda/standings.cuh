// A rank and a position in one integer, and a sort of a few of them in shared memory.
#pragma once

#include "ops/sort/cuda/algorithms.cuh"

namespace ndops::sorting {

/// A rank, and below it the complement of a position: the highest comes first in a stable sort.
template <class Word>
using Standing = std::conditional_t<sizeof(Word) == 4, std::uint64_t, unsigned __int128>;

template <class Word>
__device__ __forceinline__ Standing<Word> standing_of(Word rank, unsigned position) {
  return Standing<Word>{rank} << 32 | ~position;
}

template <class T>
__device__ __forceinline__ unsigned position_of(T standing) {
  return ~static_cast<unsigned>(standing);
}

/// A bitonic network for any count up to two a thread, highest first. The first step of each merge mirrors its window.
template <class T>
__device__ __forceinline__ void sort_falling(T* items, int count) {
  const int thread = static_cast<int>(threadIdx.x);
  for (int window = 2; window < 2 * count; window *= 2) {
    for (int distance = window / 2; distance > 0; distance /= 2) {
      const int low = 2 * thread - (thread & (distance - 1));
      const int high = distance == window / 2 ? low ^ (window - 1) : low + distance;
      if (high < count && items[low] < items[high]) items[low] = std::exchange(items[high], items[low]);
      if (distance > kWarp || (distance == 1 && window >= 2 * kWarp)) __syncthreads();
      else __syncwarp();
    }
  }
  __syncthreads();
}

}  // namespace ndops::sorting
