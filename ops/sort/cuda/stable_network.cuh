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
//
// A warp with more than 1,024 items takes 11 bits for each of those numbers.
#pragma once

#include "ops/engine/cuda/network.cuh"
#include "ops/sort/tuning.hpp"

namespace ndops::detail::sorting {

template <class Layout>
inline constexpr unsigned kItemMask = (1U << Layout::kItemBits) - 1;
template <class Layout>
inline constexpr int kFirstKeyBits = 32 - Layout::kItemBits;
template <class Layout>
inline constexpr int kLaterKeyBits = 32 - 2 * Layout::kItemBits;

/// Step 2, after the first `done` bits of the keys. If one such step cannot use up a key, it returns
/// false when every run is a single word.
template <class Layout, class Word, int N>
__device__ __forceinline__ bool refine(unsigned (&items)[N], const Word* keys, int done, int length,
                                       int padded_length) {
  constexpr unsigned kOneRun = 1U << kFirstKeyBits<Layout>;
  constexpr bool kRepeats = kFirstKeyBits<Layout> + kLaterKeyBits<Layout> < 8 * sizeof(Word);
  // The bits of an item above its column are its row, so no run crosses from one row to the next.
  const unsigned column_mask = padded_length - 1;
  unsigned previous = __shfl_up_sync(kWholeWarp, items[N - 1], 1);
  if (lane_id() == 0) previous = ~items[0];
  unsigned runs = 0;
  bool tied = !kRepeats;
#pragma unroll
  for (unsigned& word : items) {
    const unsigned item = word & kItemMask<Layout>;
    if (((word ^ previous) & ~column_mask) != 0) runs += kOneRun;
    else if (kRepeats) tied |= (word & column_mask) < length;  // ties of padding do not count
    previous = word;
    const auto bits =
        static_cast<unsigned>(keys[Layout::smem_index(item)] << done >> (8 * sizeof(Word) - kLaterKeyBits<Layout>));
    word = runs + (bits << Layout::kItemBits) + item;
  }
  const unsigned earlier_runs = warp_inclusive_sum(runs) - runs - kOneRun;
#pragma unroll
  for (unsigned& word : items) word += earlier_runs;
  return __any_sync(kWholeWarp, tied);
}

/// Leaves in each word's low bits the item that belongs there. `keys` holds the warp's ordered keys, where `Layout`
/// puts them, and `smem` is its scratch.
template <class Layout, class Word, int N>
__device__ __forceinline__ void argsort_warp(unsigned (&items)[N], unsigned* smem, const Word* keys, int key_bits,
                                             int length, int padded_length) {
  for_each_item<N>(keys + Layout::smem_index(lane_id() * N), [&](int i, Word key) {
    items[i] = (static_cast<unsigned>(key >> (8 * sizeof(Word) - 32)) & ~kItemMask<Layout>)+lane_id() * N + i;
  });
  bool sorted = false;
#pragma unroll 1
  for (int done = kFirstKeyBits<Layout>;; done += kLaterKeyBits<Layout>) {
    if (!sorted) sort_warp(items, smem, padded_length);
    if (done >= key_bits || !refine<Layout>(items, keys, done, length, padded_length)) return;
    sorted = false;
#pragma unroll 1
    for (int pass = 0; pass < kMaxOddEvenPasses && !sorted; ++pass) sorted = odd_even_pass(items);
  }
}

}  // namespace ndops::detail::sorting
