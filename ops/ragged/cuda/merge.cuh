// The merges of a segmented merge sort, in shared memory.
#pragma once

#include "ops/engine/cuda/warp.cuh"
#include "ops/ragged/tuning.hpp"

namespace ndops::detail::ragged {

/// An ordered key, and where in its tile it came from if its position is wanted.
template <class Word, bool HasSlot>
struct alignas(HasSlot ? 2 * sizeof(Word) : sizeof(Word)) Item {
  Word key;
  unsigned slot;
};
template <class Word>
struct Item<Word, false> {
  Word key;
};

template <class Item>
inline constexpr int kKeysPerThread = sizeof(Item) <= 8 ? kStepsPerThread : 11;
template <class Item>
inline constexpr int kTileKeys = kThreads * kKeysPerThread<Item>;

/// Two sorted runs, side by side.
struct Runs {
  int begin, middle, end;
};

/// A stable merge by merge path. A thread's items stand for the places from `first` on, and those within the runs are
/// replaced.
template <class Item, int N>
__device__ __forceinline__ void merge_runs(Item (&items)[N], const Item* shared, Runs runs, int first) {
  const auto [begin, middle, end] = runs;
  const int done = max(first, begin) - begin;
  int low = max(0, done - (end - middle)), high = min(done, middle - begin);
  while (low < high) {
    const int taken = (low + high) / 2;
    if (shared[middle + done - 1 - taken].key < shared[begin + taken].key) high = taken;
    else low = taken + 1;
  }
  int a = begin + low, b = middle + done - low;
  Item from_a = shared[min(a, end - 1)], from_b = shared[min(b, end - 1)];
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (first + i < begin || first + i >= end) continue;
    const bool takes_b = b < end && (a >= middle || from_b.key < from_a.key);
    items[i] = takes_b ? from_b : from_a;
    a += takes_b ? 0 : 1;
    b += takes_b ? 1 : 0;
    const Item next = shared[min(takes_b ? b : a, end - 1)];
    from_a = takes_b ? from_a : next;
    from_b = takes_b ? next : from_b;
  }
}

/// Odd-even transposition sort, which is stable. Nothing crosses into a place that has a bit in `heads`.
template <class Item, int N>
__device__ __forceinline__ void sort_in_thread(Item (&items)[N], unsigned heads) {
#pragma unroll
  for (int round = 0; round < N; ++round) {
#pragma unroll
    for (int i = 1 + round % 2; i < N; i += 2) {
      const Item low = items[i - 1], high = items[i];
      const bool swaps = (heads >> i & 1) == 0 && high.key < low.key;
      items[i - 1] = swaps ? high : low;
      items[i] = swaps ? low : high;
    }
  }
}

/// The part of the tile that belongs to the row which crosses into this thread's first place. It is empty if a row
/// starts there. It has a barrier.
template <int N>
__device__ __forceinline__ int2 row_at_seam(unsigned heads) {
  constexpr int kWarps = kThreads / kWarp;
  __shared__ unsigned has_heads[kWarps];
  __shared__ std::uint16_t all_heads[kThreads];
  const unsigned lanes = __ballot_sync(kWholeWarp, heads != 0), lower = (1U << lane_id()) - 1;
  if (lane_id() == 0) has_heads[warp_id()] = lanes;
  all_heads[threadIdx.x] = static_cast<std::uint16_t>(heads);
  __syncthreads();
  const auto highest_bit = [](unsigned bits) { return 31 - __clz(static_cast<int>(bits)); };
  const auto lowest_bit = [](unsigned bits) { return __ffs(static_cast<int>(bits)) - 1; };
  int early = warp_id(), late = warp_id();
  unsigned before = lanes & lower, after = lanes & ~lower;
  while (before == 0 && early > 0) before = has_heads[--early];
  while (after == 0 && late < kWarps - 1) after = has_heads[++late];
  const int previous = early * kWarp + highest_bit(before), next = late * kWarp + lowest_bit(after);
  const int end = after == 0 ? kThreads * N : next * N + lowest_bit(all_heads[next]);
  if ((heads & 1) != 0) return {end, end};
  return {before == 0 ? 0 : previous * N + highest_bit(all_heads[previous]), end};
}

/// Sorts each row's part of a tile in shared memory. Only the row that crosses a seam takes part in the merge there, so
/// short rows leave most threads idle in the later rounds. It needs a barrier before it, and ends with one.
template <class Item>
__device__ __forceinline__ void sort_in_block(Item* shared, unsigned heads) {
  constexpr int kKeys = kKeysPerThread<Item>;
  __shared__ int2 crossing[kThreads];
  const int thread = static_cast<int>(threadIdx.x), first = thread * kKeys;
  Item items[kKeys];
#pragma unroll
  for (int i = 0; i < kKeys; ++i) items[i] = shared[first + i];
  sort_in_thread(items, heads);
  crossing[thread] = row_at_seam<kKeys>(heads);
  bool has_changed = true;
#pragma unroll 1
  for (int team = 2;; team *= 2) {
    if (has_changed) {
#pragma unroll
      for (int i = 0; i < kKeys; ++i) shared[first + i] = items[i];
    }
    const auto synchronise = [&] { team <= kWarp ? __syncwarp() : __syncthreads(); };
    synchronise();
    if (team > kThreads) return;
    const int leader = thread & -team;
    const int2 row = crossing[leader + team / 2];
    const Runs runs{max(row.x, leader * kKeys), (leader + team / 2) * kKeys, min(row.y, (leader + team) * kKeys)};
    has_changed = runs.begin < runs.middle && first < runs.end && first + kKeys > runs.begin;
    if (has_changed) merge_runs(items, shared, runs, first);
    synchronise();
  }
}

}  // namespace ndops::detail::ragged
