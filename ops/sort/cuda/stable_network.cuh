// A stable sort of a warp's items, or one of 64-bit keys, by a network that moves only 32-bit words.
//
// 1. Sort words that hold the top of each key, with the item's number below it to keep ties in order.
//
//      | key's top 22 bits                    | item, 10 bits |
//
// 2. Number the runs of words whose key bits are equal, and put the key's next bits below that number.
//
//      | run, 10 bits | key's next 12 bits    | item, 10 bits |
//
// 3. Only words within a run can now be out of order, so a few odd-even passes usually sort them. If they do not, the
//    network runs again. Steps 2 and 3 repeat until the key is used up.
#pragma once

#include "ops/sort/cuda/network.cuh"
#include "ops/sort/cuda/short_row_io.cuh"

namespace ndops::detail::sorting {

inline constexpr int kItemBits = 10;
inline constexpr unsigned kItemMask = kWarpItems - 1;
inline constexpr int kFirstKeyBits = 32 - kItemBits, kLaterKeyBits = 32 - 2 * kItemBits;

/// Step 2, after the first `done` bits of the keys. Returns false, for 64-bit keys, if every run is a single word.
template <class Word>
__device__ __forceinline__ bool refine(ThreadItems& items, const Word* keys, int done, int length, int padded_length) {
  constexpr unsigned kOneRun = 1U << (32 - kItemBits);
  // The bits of an item above its column are its row, so no run crosses from one row to the next.
  const unsigned column_mask = padded_length - 1;
  unsigned previous = __shfl_up_sync(kWholeWarp, items[kThreadItems - 1], 1);
  if (lane_id() == 0) previous = ~items[0];
  unsigned runs = 0;
  bool tied = sizeof(Word) == 4;
#pragma unroll
  for (unsigned& word : items) {
    const unsigned item = word & kItemMask;
    if (((word ^ previous) & ~column_mask) != 0) runs += kOneRun;
    else if (sizeof(Word) == 8) tied |= (word & column_mask) < length;  // ties of padding do not count
    previous = word;
    const auto bits = static_cast<unsigned>(keys[smem_index(item)] << done >> (8 * sizeof(Word) - kLaterKeyBits));
    word = runs + (bits << kItemBits) + item;
  }
  const unsigned earlier_runs = warp_inclusive_sum(runs) - runs - kOneRun;
#pragma unroll
  for (unsigned& word : items) word += earlier_runs;
  return __any_sync(kWholeWarp, tied);
}

/// Leaves in each word's low bits the item that belongs there. `keys` holds the warp's ordered keys, and `smem` is its
/// scratch.
template <class Word>
__device__ __forceinline__ void argsort_warp(ThreadItems& items, unsigned* smem, const Word* keys, int key_bits,
                                             int length, int padded_length) {
  for_each_item(keys + lane_id() * kThreadPitch, [&](int i, Word key) {
    items[i] = (static_cast<unsigned>(key >> (8 * sizeof(Word) - 32)) & ~kItemMask) + lane_id() * kThreadItems + i;
  });
  bool sorted = false;
#pragma unroll 1
  for (int done = kFirstKeyBits;; done += kLaterKeyBits) {
    if (!sorted) sort_warp(items, smem, padded_length);
    if (done >= key_bits || !refine(items, keys, done, length, padded_length)) return;
    sorted = false;
#pragma unroll 1
    for (int pass = 0; pass < kMaxOddEvenPasses && !sorted; ++pass) sorted = odd_even_pass(items);
  }
}

}  // namespace ndops::detail::sorting
