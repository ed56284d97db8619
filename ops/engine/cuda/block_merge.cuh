// Merge sort of a block's words, by merge path.
//
// 1. Each warp sorts its 1,024 words with the network.
// 2. Until one run is left, neighbouring runs merge in shared memory. Two runs lie as one sequence that rises and then
//    falls. A thread finds where its 32 outputs begin by a binary search along the merge path, fetches them as a
//    bitonic sequence, and sorts that in registers.
//
// No step depends on how the words are distributed.
#pragma once

#include "ops/engine/cuda/network.cuh"

namespace ndops::detail::sorting {

/// Fetches the 32 outputs from `place` on, from `size` words that rise for `rising` and then fall. A rotation of a
/// bitonic sequence is bitonic too, so each lane starts in its own bank: no conflicts, and no bounds to check.
__device__ __forceinline__ void fetch_items(ThreadItems& items, const unsigned* words, int size, int rising,
                                            int first_step, int place) {
  const int low = max(0, place - (size - rising)), high = min(place, rising), rest = size - place;
  int last_taken = low - 1 - ((low - 1 - lane_id()) & (kWarp - 1));
  for (int step = first_step; step > 0; step /= 2) {
    const int probe = last_taken + step;
    if (probe < low || (probe < high && words[probe] <= words[probe + rest])) last_taken = probe;
  }
  // The words from `place` on are the next `rest`, and the least of them lie at the two ends of those.
  const auto* head = reinterpret_cast<const char*>(words + last_taken + 1);
  const char* tail = head + (rest - kThreadItems) * 4;
#pragma unroll
  for (int i = 0; i < kThreadItems; ++i) {
    const int byte = (lane_id() - last_taken - 1 + i) * 4 & (kThreadItems - 1) * 4;
    items[i] = min(*reinterpret_cast<const unsigned*>(head + byte), *reinterpret_cast<const unsigned*>(tail + byte));
  }
}

/// Sorts a thread's bitonic items into 32 adjacent words. Register i gets place i ^ flip, which spreads the stores over
/// the banks.
__device__ __forceinline__ void merge_and_store(unsigned* to, ThreadItems& items, bool falling) {
  const int swizzle = lane_id() % 8 * 4, flip = falling ? swizzle ^ (kThreadItems - 1) : swizzle;
#pragma unroll
  for (int distance = kThreadItems / 2; distance > 0; distance /= 2) {
#pragma unroll
    for (int i = 0; i < kThreadItems; ++i) {
      if ((i & distance) != 0) continue;
      const unsigned first = pick((flip & distance) != 0, items[i], items[i | distance]);
      items[i | distance] = the_other(items[i], items[i | distance], first);
      items[i] = first;
    }
  }
  store_items(to, items, swizzle);
}

/// Leaves the block's words in order at the start of `smem`, which has kThreadPitch for each thread.
__device__ __forceinline__ void sort_block(ThreadItems& items, unsigned* smem) {
  const int own = static_cast<int>(threadIdx.x) * kThreadItems, total = static_cast<int>(blockDim.x) * kThreadItems;
  sort_warp<false>(items, smem + warp_id() * kWarpSmemWords, kWarpItems);
#pragma unroll 1
  for (int run = kWarpItems;; run *= 2) {
    const int pair = own & -2 * run, place = own - pair, size = min(2 * run, total - pair);
    __syncthreads();
    merge_and_store(smem + pair + (place < run ? place : size - kThreadItems - (place - run)), items, place >= run);
    __syncthreads();
    if (run >= total) return;
    fetch_items(items, smem + pair, size, min(run, size), run, place);
  }
}

}  // namespace ndops::detail::sorting
