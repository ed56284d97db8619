// The blocked arrangement of a warp's 1,024 words: lane l holds items 32 l to 32 l + 31 in registers.
//
// In shared memory, each thread's items are followed by four words of padding:
//
//   | items 0-31 | pad | items 32-63 | pad | ... | items 992-1023 | pad |
//   0            32    36            68    72
#pragma once

#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/warp.cuh"

namespace ndops::detail::sorting {

inline constexpr int kThreadItems = 32;
inline constexpr int kWarpItems = kWarp * kThreadItems;
/// At this pitch there are no bank conflicts, either along a thread's items in packs or across the threads.
inline constexpr int kThreadPitch = 36;
inline constexpr int kWarpSmemWords = kWarp * kThreadPitch;

using ThreadItems = unsigned[kThreadItems];

/// `swizzle` permutes the thread's packs, to avoid bank conflicts where there is no padding.
template <int N>
__device__ __forceinline__ void store_items(unsigned* to, const unsigned (&items)[N], int swizzle = 0) {
#pragma unroll
  for (int i = 0; i < N; i += 4) {
    *reinterpret_cast<uint4*>(to + (i ^ swizzle)) = {items[i], items[i + 1], items[i + 2], items[i + 3]};
  }
}

/// Calls `take(i, word)` for each of a thread's items in shared memory.
template <int N = kThreadItems, class Word, class Take>
__device__ __forceinline__ void for_each_item(const Word* from, Take take) {
#pragma unroll
  for (int i = 0; i < N; i += kPerPack<Word>) {
    const Pack<Word> pack = load_aligned<kPerPack<Word>>(from + i);
#pragma unroll
    for (int e = 0; e < kPerPack<Word>; ++e) take(i + e, pack.at[e]);
  }
}

template <int N>
__device__ __forceinline__ void load_items(unsigned (&items)[N], const unsigned* from) {
  for_each_item<N>(from, [&](int i, unsigned word) { items[i] = word; });
}

}  // namespace ndops::detail::sorting
