// A key and its position packed in one integer, and a sort of a few of those in shared memory.
#pragma once

#include "ops/sort/cuda/algorithms.cuh"

namespace ndops::detail::sorting {

/// Packed so that the highest is the one that comes first in a stable sort.
///
///   | ordered key, 32 or 64 bits | ~position, 32 bits |
template <class Word>
using KeyIndex = std::conditional_t<sizeof(Word) == 4, std::uint64_t, unsigned __int128>;

template <class Word>
__device__ __forceinline__ KeyIndex<Word> pack_key_index(Word key, unsigned position) {
  return KeyIndex<Word>{key} << 32 | ~position;
}

template <class T>
__device__ __forceinline__ unsigned position_of(T candidate) {
  return ~static_cast<unsigned>(candidate);
}

/// A block's bitonic sort, of any count up to two a thread. The first step of each merge mirrors its window.
template <class T>
__device__ __forceinline__ void bitonic_sort_descending(T* items, int count) {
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

}  // namespace ndops::detail::sorting
