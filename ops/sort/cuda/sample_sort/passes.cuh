// The sample sort's passes over the items: the two partitions, and the finish.
#pragma once

#include "ops/engine/cuda/occupancy.cuh"
#include "ops/sort/cuda/sample_sort/plan.cuh"

namespace ndops::detail::sorting::sample_sort {

/// Loads `count` items from a list of runs, from number `begin` on. The places past them get copies of the last. A warp
/// finds its first run by looking at 32 Batch of them at once.
template <int Batch, class Item, int N>
__device__ __forceinline__ void gather(Item (&items)[N], ItemArray<Item> from, const Run* runs, int run_count,
                                       unsigned begin, int count) {
  const unsigned last = begin + count - 1, first = begin + this_warp() * kWarp * N;
  unsigned passed = 0;
#pragma unroll 1
  for (int r = this_lane(); r < run_count; r += kWarp * Batch) {
#pragma unroll
    for (int i = 0; i < Batch; ++i) passed += runs[min(r + kWarp * i, run_count - 1)].end <= min(first, last) ? 1 : 0;
  }
  unsigned r = warp_sum(passed), sources[N];
  Run run = runs[r];
  const unsigned own = first + this_lane();
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const unsigned number = min(own + kWarp * i, last);
    while (number >= run.end) run = runs[++r];
    sources[i] = number + run.shift;
    pin(sources[i]);
  }
#pragma unroll
  for (int i = 0; i < N; ++i) items[i] = from[sources[i]];
}

/// A block's copy, by packs as far as `to` allows. `from` is aligned.
template <int Threads, class T>
__device__ __forceinline__ void copy_in_block(T* to, const T* from, int count) {
  const int packs = misalignment<kPerPack<T>>(to) == 0 ? count / kPerPack<T> : 0;
#pragma unroll 2
  for (int i = this_thread(); i < packs; i += Threads) {
    reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
  }
#pragma unroll 1
  for (int i = packs * kPerPack<T> + this_thread(); i < count; i += Threads) to[i] = from[i];
}

/// Finds each item's bucket, through a copy of the classifier at the start of shared memory. It has a barrier.
template <int Threads, class Item, int N>
__device__ __forceinline__ void classify(unsigned (&buckets)[N], const Item (&items)[N],
                                         const Classifier<Item>& classifier) {
  Classifier<Item>& shared = *dynamic_shared<Classifier<Item>>();
  const int count = classifier.buckets, first_step = classifier.first_step;
  const Interpolation<Item> interpolation = classifier.interpolation;
  const auto copy = [](void* to, const void* from, int bytes) {
#pragma unroll 2
    for (int i = this_thread(); i * kPackBytes < bytes; i += Threads) {
      static_cast<uint4*>(to)[i] = static_cast<const uint4*>(from)[i];
    }
  };
  copy(shared.first_bucket, classifier.first_bucket, sizeof(shared.first_bucket));
  if (first_step > 0) copy(shared.splitters, classifier.splitters, (count + 2 * first_step) * int{sizeof(Item)});
  __syncthreads();

#pragma unroll
  for (int i = 0; i < N; ++i) buckets[i] = shared.first_bucket[interpolation.nearest_cell(items[i])];
  if (first_step == 0) return;
#pragma unroll 1
  for (int step = first_step; step > 0; step /= 2) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (!(items[i] < (shared.splitters + step - 1)[buckets[i]])) buckets[i] += step;
    }
  }
#pragma unroll
  for (unsigned& bucket : buckets) bucket = min(bucket, count - 1U);
}

/// A block orders one tile by bucket and writes it out whole, with a note of where each bucket starts in it. So there
/// is no counting pass, no block waits for another, no bucket can overflow its memory, and every write is aligned. The
/// first partition reads the row; the second gathers a tile of one bucket, and orders it by sub-bucket.
template <class Item, bool Second>
__global__ void __launch_bounds__(Plan<Item>::kPartition.threads,
                                  resident_blocks(Plan<Item>::kPartition.threads, Plan<Item>::kPartition.blocks))
    partition(const __grid_constant__ Plan<Item> plan) {
  using P = Plan<Item>;
  constexpr int kItems = P::kPartition.items, kThreads = P::kPartition.threads;
  constexpr unsigned kTile = P::kTileItems;
  static_assert(sizeof(Classifier<Item>) <= kTile * kItemBytes<Item>, "it lies where the ordered tile will");
  const Tile tile = Second ? plan.tiles[blockIdx.x] : Tile{};
  const unsigned offset = Second ? tile.offset : blockIdx.x * kTile;
  const int count = Second ? tile.count : static_cast<int>(min(plan.io.length() - offset, kTile));
  if (choose(plan.progress->declined != 0, 0U, static_cast<unsigned>(count)) == 0) return;  // both loads start at once
  Item items[kItems];
  if constexpr (Second) {
    const Run* runs = plan.runs + tile.bucket * plan.first_tiles + tile.first_run;
    gather<8>(items, plan.once, runs, static_cast<int>(tile.last_run - tile.first_run + 1), tile.begin, count);
  } else {
    const unsigned own = offset + first_place<kItems>();
    plan.io.load(items, [&](int i) { return min(own + kWarp * i, plan.io.length() - 1); });
  }

  // Each bucket has several counters, chosen by lane, so that atomics seldom collide whatever the keys are.
  const Classifier<Item>& classifier = Second ? plan.classifiers[tile.bucket] : plan.row_classifier();
  const int buckets = classifier.buckets;
  const int copies = min(kWarp, P::kPartition.counters >> (32 - __clz(buckets - 1))), copy = this_lane() & (copies - 1);
  const typename P::TileCounters counters{dynamic_shared<unsigned>() + kTile * kItemBytes<Item> / 4};
  counters.clear();
  unsigned tickets[kItems];
  classify<kThreads>(tickets, items, classifier);
  const int left = count - first_place<kItems>();
#pragma unroll
  for (unsigned& ticket : tickets) ticket = ticket * copies + copy;
  if (count < P::kTileItems) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) tickets[i] = kWarp * i < left ? tickets[i] : counters.spare();
  }
#pragma unroll
  for (unsigned& ticket : tickets) ticket = counters.count(ticket);
  __syncthreads();

  // Padding stays where it is. So does a tile of one bucket, whose lanes' places would all be in the same bank.
  const unsigned own = tickets[0] / 4;
  const bool alike = warp_max(own - copy) == own - copy && left > 0 && counters.at[own] * copies == kTile;
  counters.scan();
  const int moved = __syncthreads_and(alike) != 0 ? 0 : left;
#pragma unroll
  for (unsigned& ticket : tickets) ticket = counters.claim(ticket);
  if (moved <= kWarp * (kItems - 1)) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) tickets[i] = kWarp * i < moved ? tickets[i] : first_place<kItems>() + kWarp * i;
  }
  const ItemArray<Item> ordered(dynamic_shared<std::byte>(), kTile);
#pragma unroll
  for (int i = 0; i < kItems; ++i) ordered.set(tickets[i], items[i]);
  __syncthreads();

  (Second ? plan.twice : plan.once).for_each_plane(ordered, [&](auto* to, const auto* from) {
    copy_in_block<kThreads>(to + offset, from, count);
  });
#pragma unroll 1
  for (int b = this_thread(); b <= buckets; b += kThreads) {
    const auto start = static_cast<std::uint16_t>(b > 0 ? counters.at[b * copies - 1] : 0);
    if (Second) plan.sub_bucket_starts[blockIdx.x * P::kSubBucketPitch + b] = start;
    else plan.bucket_starts[b * plan.first_tiles + blockIdx.x] = start;
  }
}

/// Lists a group's run in each tile of its bucket, and returns how many are not empty.
template <class Item>
__device__ __forceinline__ int list_runs(Run* runs, const Plan<Item>& plan, const Group& group) {
  using P = Plan<Item>;
  unsigned listed = 0;  // runs in the upper half, and their items in the lower
#pragma unroll 1
  for (unsigned done = 0; done < group.tiles; done += P::kFinish.threads) {
    const unsigned t = done + this_thread();
    const std::uint16_t* starts = plan.sub_bucket_starts + (group.first_tile + t) * P::kSubBucketPitch;
    const unsigned begin = t < group.tiles ? starts[group.first_sub_bucket] : 0;
    const unsigned length = t < group.tiles ? starts[group.end_sub_bucket] - begin : 0;
    const auto [prefix, total] = sum_in_block<P::kFinish.threads>(length > 0 ? 1U << 16 | length : 0);
    const unsigned before = listed + prefix, number = before & 0xFFFF;
    if (length > 0) runs[before >> 16] = {number + length, group.offset + t * P::kTileItems + begin - number};
    listed += total;
    __syncthreads();
  }
  return static_cast<int>(listed >> 16);
}

/// A block gathers a group, sorts it in shared memory, and writes it to its final place. The host does not know how
/// many groups there are, so it launches a likely number of blocks, and they loop if need be.
template <class Item>
__global__ void __launch_bounds__(Plan<Item>::kFinish.threads,
                                  resident_blocks(Plan<Item>::kFinish.threads, Plan<Item>::kFinish.blocks))
    finish(const __grid_constant__ Plan<Item> plan) {
  constexpr int kItems = Plan<Item>::kFinish.items, kThreads = Plan<Item>::kFinish.threads;
  const typename Plan<Item>::GroupSort sort;
  for (unsigned g = blockIdx.x;; g += gridDim.x) {
    const Progress progress = *plan.progress;
    const Group group = plan.groups[min(g, plan.group_capacity - 1)];
    // It is spelt so that both loads start at once.
    if (choose(g < progress.groups && progress.overflowed == 0, group.size, 0U) == 0) {
      if (progress.overflowed != 0) plan.io.restore_keys();
      return;
    }
    if (group.start >= plan.io.kept()) continue;
    const auto kept = [&] { return static_cast<int>(min(group.size, plan.io.kept() - group.start)); };
    if constexpr (!kIsTriple<Item>) {
      if (group.tiles == 0) {
        plan.io.store(static_cast<int>(group.start), [&](auto write) {
#pragma unroll 1
          for (int place = this_thread(); place < kept(); place += kThreads)
            write(static_cast<Item>(group.repeated), place, true);
        });
        continue;
      }
    }
    Run* runs = dynamic_shared<Run>();
    Item items[kItems];
    gather<3>(items, plan.twice, runs, list_runs(runs, plan, group), 0, static_cast<int>(group.size));
    sort.run(items, static_cast<int>(group.size), plan.io.has_positions());

    // Each warp writes whole cache lines.
    const int first = this_thread() - static_cast<int>(group.start % kWarp), left = kept() - first;
    plan.io.store(static_cast<int>(group.start) + first, [&](auto write) {
      write(sort.sorted[max(first, 0)], 0, first >= 0 && left > 0);
#pragma unroll
      for (int i = 1; i <= kItems; ++i) write(sort.sorted[first + i * kThreads], i * kThreads, i * kThreads < left);
    });
    if (g + gridDim.x >= progress.groups) return;
  }
}

}  // namespace ndops::detail::sorting::sample_sort
