// The small kernels that plan each of the sample sort's passes.
#pragma once

#include "ops/sort/cuda/sample_sort/plan.cuh"
#include "ops/sort/cuda/sample_sort/sampling.hpp"

namespace ndops::detail::sorting::sample_sort {

/// Sorts a sample, and takes every `gap`th item as a splitter. A key that is taken twice gets an equality bucket, as
/// its second splitter is raised by one. `load(items, number)` sets item i to the sample's item `number(i)`.
template <class Item, class Load>
__device__ __forceinline__ void make_classifier(Classifier<Item>& classifier, int buckets, int gap, bool has_positions,
                                                Load load) {
  constexpr int kThreads = Plan<Item>::kSamplingThreads, kItems = Plan<Item>::kSamplesPerThread;
  __shared__ unsigned most_in_cell;
  const typename Plan<Item>::SampleSort sort;
  const int samples = buckets * gap, first = first_place<kItems>();
  Item sample[kItems];
  load(sample, [&](int i) { return min(first + kWarp * i, samples - 1); });
  sort.run(sample, samples, has_positions);

  const ItemArray<Item> sorted = sort.sorted;
  const Interpolation<Item> interpolation(sorted[gap / 2], sorted[samples - 1 - (gap - 1) / 2], kClassifierCells);
  sort.cells.clear();
  if (this_thread() == 0) most_in_cell = 0;
  bool crowded = false;
  for (int i = this_thread(); i + gap < samples; i += kThreads) {
    crowded |= interpolation.nearest_cell(sorted[i]) == interpolation.nearest_cell(sorted[i + gap]);
  }
  crowded = __syncthreads_or(crowded) != 0;
  for (int j = this_thread(); j < min(3 * buckets, 2 * kMaxFanOut); j += kThreads) {
    Item splitter = ~Item{};
    if (j < buckets - 1) {
      splitter = sorted[(j + 1) * gap];
      if constexpr (!kIsTriple<Item>) splitter += j > 0 && splitter == sorted[j * gap] && splitter != ~Item{} ? 1 : 0;
      sort.cells.count(interpolation.nearest_cell(splitter));
    }
    classifier.splitters[j] = splitter;
  }
  __syncthreads();
  const unsigned most = warp_max(sort.cells.scan());
  if (this_lane() == 0) atomicMax(&most_in_cell, most);
  __syncthreads();
  for (int c = this_thread(); c < kClassifierCells; c += kThreads) classifier.first_bucket[c] = sort.cells.at[c];
  if (this_thread() == 0) {
    classifier.interpolation = interpolation;
    classifier.buckets = buckets;
    classifier.first_step = crowded && most_in_cell > 0 ? 1 << (31 - __clz(most_in_cell)) : 0;
  }
}

/// One block decides between the two sorts. Unless onesweep needs only `few_passes`, it cancels them, samples the row,
/// and chooses the buckets.
template <class Item>
__global__ void __launch_bounds__(Plan<Item>::kSamplingThreads)
    plan_buckets(const __grid_constant__ Plan<Item> plan, const Onesweep::Memory onesweep,
                 const onesweep::Scheduler scheduler, int few_passes) {
  const bool declined = __syncthreads_or(scheduler(*onesweep.survey).passes <= few_passes) != 0;
  if (this_thread() == 0) *plan.progress = {.declined = declined, .overflowed = 0, .groups = 0};
  if (declined) return;
  for (int i = this_thread(); i < onesweep.survey_words; i += Plan<Item>::kSamplingThreads) {
    reinterpret_cast<unsigned*>(onesweep.survey)[i] = 0;
  }
  const int gap = min(kSamplesPerBucket, Plan<Item>::SampleSort::kCapacity / plan.bucket_count);
  const Strata strata(plan.bucket_count * gap, plan.io.length(), 0);
  make_classifier(
      plan.row_classifier(), plan.bucket_count, gap, plan.io.has_positions(),
      [&](auto& items, auto number) { plan.io.load(items, [&](int i) { return strata.place(number(i)); }); });
}

/// A block for each bucket lists its runs, cuts it into tiles, samples it, and chooses its sub-buckets. The bucket's
/// place in the output is the sum of its starts in the tiles, so no block needs another.
template <class Item>
__global__ void __launch_bounds__(Plan<Item>::kSamplingThreads)
    plan_sub_buckets(const __grid_constant__ Plan<Item> plan) {
  using P = Plan<Item>;
  constexpr unsigned kThreads = P::kSamplingThreads, kTile = P::kTileItems, kCapacity = P::GroupSort::kCapacity;
  constexpr int kBatch = 8;
  if (plan.progress->declined != 0) return;
  const int bucket = static_cast<int>(blockIdx.x);
  const unsigned share = ceil_div(plan.first_tiles, kThreads) * kWarp;
  const unsigned first = this_warp() * share, end = min(first + share, plan.first_tiles);
  const std::uint16_t *begins = plan.bucket_starts + bucket * plan.first_tiles, *ends = begins + plan.first_tiles;
  unsigned own_below = 0, own_items = 0, own_runs = 0;
  for (unsigned batch = first + this_lane(); batch < end; batch += kWarp * kBatch) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const unsigned t = batch + kWarp * i, begin = t < end ? begins[t] : 0, length = (t < end ? ends[t] : 0) - begin;
      own_below += begin;
      own_items += length;
      own_runs += length > 0 ? 1 : 0;
    }
  }
  const unsigned start = block_exclusive_sum(own_below).total;
  __syncthreads();
  const auto [items_before, size] = block_exclusive_sum(own_items);
  __syncthreads();
  const auto [runs_before, run_count] = block_exclusive_sum(own_runs);

  // Each bucket has one tile to spare, which is left empty if it is not needed.
  const bool equal = plan.row_classifier().is_equality_bucket(bucket),
             oversized = !equal && size > kMaxFanOut * kCapacity;
  const unsigned first_tile = start / kTile + bucket, tile_count = equal || oversized ? 0 : ceil_div(size, kTile);
  Tile* tiles = plan.tiles + first_tile;
  if (this_thread() == 0) {
    plan.buckets[bucket] = {start, oversized ? 0 : size, first_tile, tile_count};
    if (oversized) plan.progress->overflowed = 1;
  }
  for (unsigned t = this_thread(); first_tile + t <= (start + size) / kTile + bucket; t += kThreads) {
    const auto count = static_cast<int>(t < tile_count ? min(size - t * kTile, kTile) : 0);
    tiles[t] = {t * kTile, 0, run_count - 1, bucket_offset(start, bucket) + t * kTile, bucket, count};
  }
  if (tile_count == 0) return;
  __syncthreads();

  // Samples come in pairs, which cost one trip to memory.
  const int sub_buckets = min(static_cast<int>(ceil_div(size, kCapacity / kSubBucketsPerGroup)), kMaxFanOut);
  const int gap = min(kSamplesPerSubBucket, P::SampleSort::kCapacity / sub_buckets);
  const unsigned pairs = ceil_div(gap * sub_buckets, 2);
  const Strata strata(pairs, size, start);
  const float pairs_per_item = 0.99999F * static_cast<float>(pairs) / static_cast<float>(size);
  unsigned* sources = dynamic_shared<unsigned>();
  Run* runs = plan.runs + bucket * plan.first_tiles;
  unsigned items_done = __shfl_sync(kWholeWarp, items_before, 0), runs_done = __shfl_sync(kWholeWarp, runs_before, 0);
  for (unsigned t = first + this_lane(); t - this_lane() < end; t += kWarp) {
    const unsigned begin = t < end ? begins[t] : 0, length = t < end ? ends[t] - begin : 0;
    const unsigned high = items_done + warp_inclusive_sum(length), low = high - length, shift = t * kTile + begin - low;
    const unsigned filled = __ballot_sync(kWholeWarp, length > 0);
    const unsigned run = runs_done + __popc(filled & ((1U << this_lane()) - 1));
    items_done = __shfl_sync(kWholeWarp, high, kWarp - 1);
    runs_done += __popc(filled);
    if (length == 0) continue;
    runs[run] = {high, shift};
    if (const unsigned k = (high - 1) / kTile; k > 0 && k * kTile >= low)
      tiles[k].first_run = tiles[k - 1].last_run = run;
    for (auto pair = static_cast<unsigned>(static_cast<float>(low) * pairs_per_item); pair < pairs; ++pair) {
      const unsigned place = strata.place(pair);
      if (place >= high) break;
      if (place < low) continue;
      sources[2 * pair] = place + shift;
      sources[2 * pair + 1] = min(place + 1, high - 1) + shift;
    }
  }
  __syncthreads();
  make_classifier(plan.classifiers[bucket], sub_buckets, gap, plan.io.has_positions(), [&](auto& items, auto number) {
#pragma unroll
    for (int i = 0; i < P::kSamplesPerThread; ++i) items[i] = plan.once[sources[number(i)]];
  });
}

/// A block for each bucket adds up its sub-buckets, which are small so that hardly any is too large for a block, and
/// joins neighbours into groups that nearly fill one. Neighbours are adjacent in every tile, so joining moves nothing.
template <class Item>
__global__ void __launch_bounds__(kMaxFanOut) plan_groups(const __grid_constant__ Plan<Item> plan) {
  using P = Plan<Item>;
  constexpr unsigned kCapacity = P::GroupSort::kCapacity;
  constexpr int kBatch = 40;
  __shared__ unsigned starts[kMaxFanOut + 1], first_group;
  __shared__ int next[kMaxFanOut];
  __shared__ bool leads[kMaxFanOut];
  const Bucket bucket = plan.buckets[blockIdx.x];
  if (plan.progress->declined != 0 || bucket.size == 0) return;
  const Classifier<Item>& classifier = bucket.tiles > 0 ? plan.classifiers[blockIdx.x] : plan.row_classifier();
  const int own = this_thread(), sub_buckets = bucket.tiles > 0 ? classifier.buckets : 1;
  unsigned start = 0;
  if (own < sub_buckets) {
    const std::uint16_t* column = plan.sub_bucket_starts + bucket.first_tile * P::kSubBucketPitch + own;
    for (auto left = static_cast<int>(bucket.tiles); left > 0; left -= kBatch, column += kBatch * P::kSubBucketPitch) {
      unsigned in_tile[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) in_tile[i] = i < left ? column[i * P::kSubBucketPitch] : 0;
#pragma unroll
      for (const unsigned before : in_tile) start += before;
    }
    starts[own] = start;
  }
  if (own == 0) starts[sub_buckets] = bucket.size;
  leads[own] = false;
  __syncthreads();
  int end = own + 1;
  while (end < sub_buckets && starts[end + 1] - start <= kCapacity) ++end;
  next[own] = end;
  __syncthreads();
  if (own == 0) {
    for (int leader = 0; leader < sub_buckets; leader = next[leader]) leads[leader] = true;
  }
  __syncthreads();

  const unsigned size = leads[own] ? starts[end] - start : 0;
  const int classified = bucket.tiles > 0 ? own : static_cast<int>(blockIdx.x);
  const bool equal = size > 0 && end == own + 1 && classifier.is_equality_bucket(classified);
  if (!equal && size > kCapacity) plan.progress->overflowed = 1;
  const unsigned pieces = equal ? ceil_div(size, P::kMaxRepeats) : size > 0 ? 1 : 0;
  const auto [pieces_before, total] = block_exclusive_sum(pieces);
  if (own == 0) first_group = atomicAdd(&plan.progress->groups, total);
  __syncthreads();
  Group group{.start = bucket.start + start,
              .size = size,
              .first_tile = bucket.first_tile,
              .offset = bucket_offset(bucket.start, static_cast<int>(blockIdx.x)),
              .tiles = static_cast<std::uint16_t>(equal ? 0 : bucket.tiles),
              .first_sub_bucket = static_cast<std::uint16_t>(own),
              .end_sub_bucket = static_cast<std::uint16_t>(end),
              .repeated = 0};
  if constexpr (!kIsTriple<Item>) {
    if (equal) group.repeated = classifier.splitters[classified - 1];
  }
  for (unsigned piece = 0; piece < pieces; ++piece, group.start += P::kMaxRepeats) {
    group.size = min(size - piece * P::kMaxRepeats, P::kMaxRepeats);
    plan.groups[first_group + pieces_before + piece] = group;
  }
}

}  // namespace ndops::detail::sorting::sample_sort
