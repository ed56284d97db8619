// A block's merge sort of several runs of keys at once.
//
// Each run is padded to a whole number of threads, of 32 places each, so that no thread serves two. The threads of a
// run then merge it by merge path, as a block does a dense row (ops/engine/cuda/block_merge.cuh), in as many rounds as
// its own length needs.
//
// Only 32-bit words move. For a stable order, or for 64-bit keys, a word holds a digit of a key above the key's index
// in its run. The leading digit nearly always settles the order, but for a few ties, which odd-even transposition
// mends. If that is going slowly, a least-significant-digit radix sort takes over, with the merge sort for each of its
// passes.
#pragma once

#include "ops/engine/cuda/block_merge.cuh"
#include "ops/ragged/tuning.hpp"

namespace ndops::detail::ragged {

using sorting::kThreadItems;
using sorting::ThreadItems;

/// A thread's share of a run. An idle thread's is all zeros.
struct alignas(16) Share {
  /// Calls `f(i, place)` with each register's number and a place of this share. Where the run starts at word `start` of
  /// shared memory, the lanes' places are in different banks.
  template <class F>
  __device__ __forceinline__ void for_each_place(int start, F f) const {
#pragma unroll
    for (int i = 0; i < kThreadItems; ++i) f(i, first_place | ((lane_id() - start + i) & (kThreadItems - 1)));
  }

  /// The run's words, of the block's.
  __device__ __forceinline__ unsigned* run_in(unsigned* words) const {
    return words + threadIdx.x * kThreadItems - first_place;
  }

  /// Of the block's keys.
  int run_begin, run_size;
  int first_place;
  /// The bits that an index in the run needs.
  unsigned index_mask;
};

/// Sorts each run's `word_at(i, place)` into `words`, which has 32 for each thread. It has a barrier between its calls
/// of `word_at` and its stores, and ends with one.
template <class WordAt>
__device__ __forceinline__ void sort_runs(unsigned* words, const Share& share, WordAt word_at) {
  ThreadItems items = {};
  bool takes_part = share.run_size > 0;
  if (takes_part) {
    share.for_each_place(share.run_begin, [&](int i, int place) {
      items[i] = ~0U;
      if (place < share.run_size) items[i] = word_at(i, place);
    });
    // One half rises and the other falls, which makes the items bitonic.
    constexpr int kHalf = kThreadItems / 2, kLast = kThreadItems - 1;
    sorting::sort_registers<0, kHalf>([&](int low, int high) {
      sorting::compare_exchange(items, low, high);
      sorting::compare_exchange(items, kLast - low, kLast - high);
    });
  }
  const int padded = round_up(share.run_size, kThreadItems);
#pragma unroll 1
  for (int sorted = kThreadItems;; sorted *= 2) {
    const int pair = share.first_place & -2 * sorted, place = share.first_place - pair;
    const int size = min(2 * sorted, padded - pair);
    unsigned* both = share.run_in(words) + pair;
    __syncthreads();
    if (takes_part) {
      const int to = static_cast<int>(both - words) + (place < sorted ? place : size - kThreadItems - (place - sorted));
      // The mask changes nothing, but shows the compiler that the stores are aligned.
      sorting::merge_and_store(words + (to & -kThreadItems), items, place >= sorted);
    }
    takes_part = sorted < padded;
    if (__syncthreads_or(takes_part) == 0) return;
    if (takes_part) sorting::fetch_items(items, both, size, min(sorted, size), sorted, place);
  }
}

/// Finds the stable order of each run of `keys`, and leaves it in the index bits of `words`.
template <class Word>
class RunArgsort {
 public:
  /// The block's keys lie from `low` to `high`, and have nothing below their first `key_bits`.
  __device__ __forceinline__ RunArgsort(unsigned* words, const Word* keys, const Share& share, Word low, Word high,
                                        int key_bits)
      : words_(words),
        keys_(keys + share.run_begin),
        share_(share),
        low_(low),
        shared_bits_(sizeof(Word) == 8 ? __clzll((high - low) | 1) : __clz((high - low) | 1)),
        varying_bits_(key_bits - shared_bits_) {}

  /// It ends with a barrier.
  __device__ __forceinline__ void run() const {
    sort_runs(words_, share_, [&](int /*i*/, int place) { return digit(place, 0) | place; });
    if (varying_bits_ > kDigitBits && !mend_ties()) sort_by_all_digits();
  }

 private:
  /// The fewest bits that a word has room for.
  static constexpr int kDigitBits = 32 - ceil_log2(kMaxSortThreads * kThreadItems);

  /// As many of a key's varying bits as fit above an index, after the first `skipped`.
  __device__ __forceinline__ unsigned digit(int index, int skipped) const {
    const Word aligned = (keys_[index] - low_) << (shared_bits_ + skipped);
    return static_cast<unsigned>(aligned >> (8 * sizeof(Word) - 32)) & ~share_.index_mask;
  }

  /// A bit for each of the share's places whose word has the next one's digit.
  __device__ __forceinline__ unsigned find_ties() const {
    const int pairs = share_.run_size - 1 - share_.first_place;
    if (pairs <= 0 || varying_bits_ <= __clz(share_.index_mask)) return 0;
    const unsigned* own = words_ + threadIdx.x * kThreadItems;
    unsigned ties = 0, previous = own[lane_id()];
#pragma unroll
    for (int i = 0; i < kThreadItems; ++i) {
      const unsigned word = own[(lane_id() + i + 1) & (kThreadItems - 1)];
      if ((word ^ previous) <= share_.index_mask) ties |= 1U << i;
      previous = word;
    }
    ties = __funnelshift_l(ties, ties, lane_id());
    if (pairs < kThreadItems) return ties & ((1U << pairs) - 1);
    // The last place was compared with the first, and not with the next thread's.
    constexpr unsigned kLast = 1U << (kThreadItems - 1);
    return (own[kThreadItems - 1] ^ own[kThreadItems]) <= share_.index_mask ? ties | kLast : ties & ~kLast;
  }

  /// Orders the words that tie by their whole keys. Returns false if it gives up.
  __device__ __forceinline__ bool mend_ties() const {
    const unsigned ties = find_ties();
    if (__syncthreads_or(ties != 0) == 0) return true;
#pragma unroll 1
    for (int phase = 0; phase < kMaxOddEvenPhases; ++phase) {
      const unsigned chosen = ties & 0x55555555U << phase % 2;
      bool has_swapped = false;
      // Each lane starts in its own bank.
      for (unsigned rest = __funnelshift_r(chosen, chosen, lane_id()); rest != 0; rest &= rest - 1) {
        unsigned* pair = words_ + threadIdx.x * kThreadItems + ((__ffs(rest) - 1 + lane_id()) & (kThreadItems - 1));
        const unsigned first = pair[0], second = pair[1];
        if (keys_[second & share_.index_mask] >= keys_[first & share_.index_mask]) continue;
        pair[0] = second;
        pair[1] = first;
        has_swapped = true;
      }
      if (__syncthreads_or(has_swapped) == 0 && phase > 0) return true;
      if (phase == 0 && __syncthreads_or(has_swapped && __popc(ties) >= kCrowdedTies) != 0) break;
    }
    return false;
  }

  /// In each pass, a word's index bits hold its place after the last.
  __device__ __forceinline__ void sort_by_all_digits() const {
    unsigned* run = share_.run_in(words_);
    const auto for_each_key = [&](auto f) {
      share_.for_each_place(share_.run_begin, [&](int i, int place) {
        if (place < share_.run_size) f(i, place);
      });
      __syncthreads();
    };
    // Ties are in the order of their indices already, so any pass may start from the order that is there.
#pragma unroll 1
    for (int skipped = (varying_bits_ - 1) / kDigitBits * kDigitBits; skipped >= 0; skipped -= kDigitBits) {
      ThreadItems indices = {}, sources = {};
      sort_runs(words_, share_, [&](int i, int place) {
        indices[i] = run[place] & share_.index_mask;
        return digit(indices[i], skipped) | place;
      });
      for_each_key([&](int i, int place) { sources[i] = std::exchange(run[place], indices[i]) & share_.index_mask; });
      for_each_key([&](int i, int /*place*/) { sources[i] = run[sources[i]]; });
      for_each_key([&](int i, int place) { run[place] = sources[i]; });
    }
  }

  unsigned* words_;
  const Word* keys_;
  Share share_;
  Word low_;
  /// Of the keys' distances from the lowest: the leading bits that are zeros in all, and the rest.
  int shared_bits_, varying_bits_;
};

}  // namespace ndops::detail::ragged
