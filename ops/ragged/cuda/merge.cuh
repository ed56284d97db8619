// Merges the sorted runs of long rows in pairs, by merge path, with all the rounds in one launch.
//
// A ticket stands for the places of one run in one round. Tickets are in the order of the rounds, so a block that waits
// for its row's previous round waits only for blocks that are running.
#pragma once

#include <cuda/atomic>

#include "ops/engine/binary_search.hpp"
#include "ops/engine/cuda/occupancy.cuh"
#include "ops/ragged/cuda/sort_plan.cuh"

namespace ndops::detail::ragged {

/// An encoded key, with its position unless Position is void.
template <class Word, class Position>
struct alignas(2 * std::max(sizeof(Word), sizeof(Position))) MergeItem {
  Word key;
  Position position;
};
template <class Word>
struct MergeItem<Word, void> {
  Word key;
  static constexpr int position = 0;  // NOLINT(readability-identifier-naming): it stands in for the member
};

/// For what other blocks have written during this launch, of which L1 may hold an older value.
template <class T>
__device__ __forceinline__ T load_from_l2(const T* from) {
  return __ldcg(reinterpret_cast<const std::conditional_t<sizeof(T) == 8, unsigned long long, T>*>(from));
}

/// A stable merge, in place, of the items before `middle` with those from there up to `count`. One more must be
/// readable. It needs a barrier on either side.
template <class Item>
__device__ __forceinline__ void merge_in_block(Item* items, int middle, int count) {
  constexpr int kOwn = kMergeTile / kMergeThreads + 1;  // odd, to avoid bank conflicts
  const int first = static_cast<int>(threadIdx.x) * kOwn;
  Item merged[kOwn] = {};
  if (first < count) {
    int a = first_where(max(0, first - (count - middle)), min(first, middle),
                        [&](int taken) { return items[middle + first - 1 - taken].key < items[taken].key; });
    int b = middle + first - a;
    Item from_a = items[a], from_b = items[b];
#pragma unroll
    for (Item& item : merged) {
      const bool takes_b = b < count && (a >= middle || from_b.key < from_a.key);
      item = takes_b ? from_b : from_a;
      if (takes_b) from_b = items[++b];
      else from_a = items[a = min(a + 1, count)];
    }
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
    if (first + i < count) items[first + i] = merged[i];
  }
}

/// Merges `a` and `b`, which together are no more than a tile, into the places from `first` on.
template <class Position, class Word>
__device__ __forceinline__ void merge_tile(const SortPlan<Word>& plan, int rounds_left, RowSpan a, RowSpan b,
                                           std::int64_t first) {
  constexpr bool kHasPositions = !std::is_void_v<Position>;
  constexpr int kLoads = kMergeTile / kMergeThreads;
  __shared__ MergeItem<Word, Position> items[kMergeTile + 1];
  const int thread = static_cast<int>(threadIdx.x), middle = static_cast<int>(a.size());
  const int count = middle + static_cast<int>(b.size());
  const SortBuffer& from = plan.buffer_for(rounds_left);
  MergeItem<Word, Position> loaded[kLoads] = {};
  const auto load = [&](const auto* vector, auto take) {
    const auto *in_a = vector + a.begin + thread, *in_b = vector + b.begin - middle + thread;
    pin_global(in_a);
    pin_global(in_b);
#pragma unroll
    for (int u = 0; u < kLoads; ++u) {
      const int i = thread + u * kMergeThreads;
      if (i < count) take(loaded[u], load_from_l2((i < middle ? in_a : in_b) + u * kMergeThreads));
    }
  };
  if constexpr (kHasPositions)
    load(static_cast<const Position*>(from.positions), [](auto& item, Position position) { item.position = position; });
  switch_key_bytes<Word>(plan.key_width, [&]<class T>(T) {
    load(static_cast<const T*>(from.keys), [](auto& item, T bits) { item.key = bits; });
  });
#pragma unroll
  for (int u = 0; u < kLoads; ++u) {
    loaded[u].key = plan.codec.encode(loaded[u].key);
    items[thread + u * kMergeThreads] = loaded[u];
  }
  __syncthreads();
  merge_in_block(items, middle, count);
  __syncthreads();
  plan.template store<kHasPositions>(plan.buffer_for(rounds_left - 1), first, [&](auto put) {
#pragma unroll 4
    for (int i = thread; i < count; i += kMergeThreads) put(i, items[i].key, items[i].position);
  });
}

/// Makes what belongs in a run's places after a round.
template <class Position, class Word>
__device__ __forceinline__ void merge_into_run(const SortPlan<Word>& plan, const PartialRun& run, int round) {
  // At the start of each tile and the end of the last: how many of the merged keys have come from `a`.
  __shared__ std::int64_t taken[kMergeThreads];
  const RowSpan row = run.row;
  const int rounds_left = plan.rounds_for(row) - round;
  const std::int64_t capacity = 1 << plan.capacity_bits, width = capacity << round;
  const std::int64_t pair = row.begin + ((run.begin - row.begin) & -2 * width),
                     end = std::min(run.begin + capacity, row.end);
  const RowSpan a{pair, std::min(pair + width, row.end)}, b{a.end, std::min(a.end + width, row.end)};
  const auto merged_before = [&](int tile) { return std::min(run.begin + tile * kMergeTile, end) - pair; };
  const auto tiles = static_cast<int>(ceil_div(end - run.begin, kMergeTile));
  const cuda::atomic_ref<unsigned, cuda::thread_scope_device> made(plan.runs_made[row.begin >> plan.capacity_bits]);

  if (const int thread = static_cast<int>(threadIdx.x); thread <= tiles) {
    const std::int64_t awaited = round * ((row.size() + capacity - 1) >> plan.capacity_bits),
                       done = merged_before(thread);
    while (made.load(cuda::memory_order_acquire) < awaited) __nanosleep(kMergeWaitNanoseconds);
    switch_key_bytes<Word>(plan.key_width, [&]<class T>(T) {
      // Keys with positions were tied before they were stored.
      const auto key = [&, keys = static_cast<const T*>(plan.buffer_for(rounds_left).keys)](std::int64_t place) {
        return plan.codec.encode(load_from_l2(keys + place));
      };
      taken[thread] = first_where(std::max<std::int64_t>(0, done - b.size()), std::min(done, a.size()),
                                  [&](std::int64_t i) { return key(b.begin + done - 1 - i) < key(a.begin + i); });
    });
  }
  __syncthreads();
#pragma unroll 1
  for (int tile = 0; tile < tiles; ++tile) {
    const std::int64_t before = merged_before(tile), after = merged_before(tile + 1);
    merge_tile<Position>(plan, rounds_left, {a.begin + taken[tile], a.begin + taken[tile + 1]},
                         {b.begin + before - taken[tile], b.begin + after - taken[tile + 1]}, pair + before);
    __syncthreads();
  }
  if (threadIdx.x == 0) made.fetch_add(1, cuda::memory_order_release);
}

template <class Word, class Position>
__global__ void __launch_bounds__(kMergeThreads, resident_blocks(kMergeThreads, sizeof(MergeItem<Word, Position>) <= 8
                                                                                    ? kMergeBlocks
                                                                                    : kMergeBlocks / 2))
    merge_runs(const __grid_constant__ SortPlan<Word> plan) {
  const unsigned count = plan.progress->partial_runs, tickets = count * plan.progress->most_rounds;
  if (blockIdx.x >= count) return;
  for (unsigned ticket = 0; (ticket = take_ticket(&plan.progress->tickets)) < tickets; __syncthreads()) {
    const PartialRun run = plan.partial_runs[ticket % count];
    if (const auto round = static_cast<int>(ticket / count); round < plan.rounds_for(run.row))
      merge_into_run<Position>(plan, run, round);
  }
}

}  // namespace ndops::detail::ragged
