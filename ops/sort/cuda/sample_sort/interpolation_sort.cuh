// Interpolation sort of a block's items, which suits a bucket because its keys are nearly uniform.
//
// 1. Interpolation between the lowest and the highest item drops them into cells of about two, so each is near its
//    place.
// 2. Each thread sorts a window of N places in its registers.
// 3. Threads merge across the seams between windows, and between their halves, until none is out of order: once, as a
//    rule. If that is going slowly, a merge sort of the windows takes over.
#pragma once

#include "ops/sort/cuda/sample_sort/counters.cuh"
#include "ops/sort/cuda/sample_sort/items.cuh"

namespace ndops::detail::sorting::sample_sort {

template <class Item, int Threads, int N, int Cells>
struct InterpolationSort {
  static_assert(N % 2 == 1, "an odd window avoids bank conflicts");
  static constexpr int kCapacity = Threads * N;
  static constexpr int kSharedBytes = kCapacity * kItemBytes<Item> + Counters<Threads, Cells>::kSharedBytes;

  ItemArray<Item> sorted{dynamic_shared<std::byte>(), kCapacity};
  Counters<Threads, Cells> cells{dynamic_shared<unsigned>() + kCapacity * kItemBytes<Item> / 4};

  /// Leaves the first `count` items in `sorted`. Those past them must be copies of real ones.
  __device__ __forceinline__ void run(const Item (&items)[N], int count, bool has_positions) const {
    drop_into_cells(items, count, has_positions);
    const int first = this_thread() * N, padded = ceil_div(count, N) * N;
    if (count + this_thread() < padded) sorted.set(count + this_thread(), ~Item{});
    __syncthreads();
    if (first < count) in_window(first, [](auto exchange) { sort_registers<0, N>(exchange); });
    __syncthreads();
    for (int patience = 4 * Threads; patience > 0;) {
      const int between = merge_at_seam<N - N / 2>(first + N, padded);
      if (between == 0) return;
      const int within = merge_at_seam<N / 2>(first + N / 2, padded);
      if (within == 0) return;
      patience -= between + within + Threads / 4;
    }
    merge_windows(padded);
  }

 private:
  /// The lowest and the highest `word(item)` in the block.
  template <class T, class Word>
  __device__ __forceinline__ static void find_range(T& low, T& high, const Item (&items)[N], Word word) {
    constexpr int kWarps = Threads / kWarp;
    __shared__ T inverted_lows[kWarps], highs[kWarps];
    low = high = word(items[0]);
#pragma unroll
    for (int i = 1; i < N; ++i) {
      low = lesser(low, word(items[i]));
      high = greater(high, word(items[i]));
    }
    low = warp_highest(~low);
    high = warp_highest(high);
    if (this_lane() == 0) {
      inverted_lows[this_warp()] = low;
      highs[this_warp()] = high;
    }
    __syncthreads();
    low = ~warp_highest(inverted_lows[this_lane() % kWarps]);
    high = warp_highest(highs[this_lane() % kWarps]);
  }

  /// The top words are cheap to compare, and mostly tell enough.
  __device__ __forceinline__ static Interpolation<Item> interpolation_over(const Item (&items)[N]) {
    constexpr unsigned kEnoughTopWords = 16;
    Single top_low, top_high;
    find_range(top_low, top_high, items, [](Item item) { return top_word(item, 0); });
    Item low = from_top_word<Item>(top_low), high = ~from_top_word<Item>(~top_high);
    if (sizeof(Item) > 4 && top_high - top_low < kEnoughTopWords) {
      find_range(low, high, items, [](Item item) { return item; });
    }
    return {low, high, Cells};
  }

  /// Turns cells into tickets, and returns whether any cell is crowded. A thread has `left` places up to the end.
  __device__ __forceinline__ bool count_cells(unsigned (&tickets)[N], int left, bool has_items) const {
    constexpr unsigned kCrowd = 16;
    if (has_items) {
      if (left <= kWarp * (N - 1)) {
#pragma unroll
        for (int i = 0; i < N; ++i) tickets[i] = kWarp * i < left ? tickets[i] : cells.spare();
      }
#pragma unroll
      for (unsigned& ticket : tickets) ticket = cells.count(ticket);
    }
    __syncthreads();
    return __syncthreads_or(cells.scan() > kCrowd) != 0;
  }

  __device__ __forceinline__ void drop_into_cells(const Item (&items)[N], int count, bool has_positions) const {
    const int left = count - first_place<N>();
    const bool has_items = this_warp() * kWarp * N < count;
    cells.clear();
    const Interpolation<Item> interpolation = interpolation_over(items);
    unsigned tickets[N];
#pragma unroll
    for (int i = 0; i < N; ++i) tickets[i] = interpolation.cell(items[i]);
    // A crowded cell is most likely one repeated key, so its items are spread over its places by their positions.
    if (count_cells(tickets, left, has_items) && has_positions) {
      if (has_items) {
#pragma unroll
        for (int i = 0; i < N; ++i) {
          const unsigned* starts = cells.at + min(tickets[i] / 4, Cells - 1U);
          tickets[i] = (starts[0] + __umulhi(low_word(items[i]), starts[1] - starts[0])) * Cells / kCapacity;
        }
      }
      __syncthreads();
      cells.clear();
      __syncthreads();
      count_cells(tickets, left, has_items);
    }
    if (!has_items) return;
#pragma unroll
    for (unsigned& ticket : tickets) ticket = cells.claim(ticket);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (kWarp * i < left) sorted.set(tickets[i], items[i]);
    }
  }

  /// Runs a network on the N places from `first` on.
  template <class Network>
  __device__ __forceinline__ void in_window(int first, Network network) const {
    Item window[N];
#pragma unroll
    for (int i = 0; i < N; ++i) window[i] = sorted[first + i];
    network([&](int low, int high) { put_in_order(window[low], window[high]); });
#pragma unroll
    for (int i = 0; i < N; ++i) sorted.set(first + i, window[i]);
  }

  /// Merges the Left places before the seam with those after it. Returns how many of the block's seams needed that.
  template <int Left>
  __device__ __forceinline__ int merge_at_seam(int seam, int padded) const {
    const bool inverted = seam < padded && sorted[seam] < sorted[seam - 1];
    if (inverted) in_window(seam - Left, [](auto exchange) { merge_registers<0, Left, N - Left>(exchange); });
    return __syncthreads_count(inverted);
  }

  /// Merges the sorted windows in pairs, then in fours, and so on, by merge path.
  __device__ __forceinline__ void merge_windows(int padded) const {
    const int first = this_thread() * N;
    for (int team = 2; team / 2 * N < padded; team *= 2) {
      Item merged[N] = {};  // or they would hold registers from the start of the kernel
      if (first < padded) {
        const int begin = (this_thread() & -team) * N, place = first - begin;
        const int middle = min(begin + team / 2 * N, padded), end = min(begin + team * N, padded);
        int low = max(0, place - (end - middle)), high = min(place, middle - begin);
        while (low < high) {
          const int taken = (low + high) / 2;
          if (sorted[middle + place - 1 - taken] < sorted[begin + taken]) high = taken;
          else low = taken + 1;
        }
        int a = begin + low, b = middle + place - low;
        const auto fetch = [&](int i, int limit) { return i < limit ? sorted[i] : ~Item{}; };
        Item from_a = fetch(a, middle), from_b = fetch(b, end);
#pragma unroll
        for (Item& item : merged) {
          const bool takes_b = from_b < from_a;
          item = takes_b ? from_b : from_a;
          a += takes_b ? 0 : 1;
          b += takes_b ? 1 : 0;
          const Item next = fetch(takes_b ? b : a, takes_b ? end : middle);
          from_a = takes_b ? from_a : next;
          from_b = takes_b ? next : from_b;
        }
      }
      __syncthreads();
      if (first < padded) {
#pragma unroll
        for (int i = 0; i < N; ++i) sorted.set(first + i, merged[i]);
      }
      __syncthreads();
    }
  }
};

}  // namespace ndops::detail::sorting::sample_sort
