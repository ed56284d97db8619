// A block's partial sort of items in shared memory.
//
// A bucket sort selects and sorts in one round: one digit's histogram places the buckets, and an item's place is the
// start of its bucket plus the lower items in it. If a bucket is crowded, radix select and a bitonic sort serve.
#pragma once

#include "ops/sort/cuda/radix_select.cuh"
#include "ops/sort/cuda/selection.cuh"

namespace ndops::detail::selecting {

/// The room that `partial_sort` has: dynamic shared memory past the histogram, less what kernels hold statically.
template <class Word>
int most_shared_items(int threads) {
  constexpr int kStaticBytes = 2 << 10;
  return (device_limits().shared_bytes - kStaticBytes - threads * int{sizeof(Bins)}) / int{sizeof(Item<Word>)};
}

template <class Word>
int shared_bytes_for(int threads, int items) {
  return threads * int{sizeof(Bins)} + items * int{sizeof(Item<Word>)};
}

/// For any count. The first step of each merge mirrors its window.
template <class T>
__device__ __forceinline__ void bitonic_sort(T* items, int count) {
  for (int window = 2; window < 2 * count; window *= 2) {
    for (int distance = window / 2; distance > 0; distance /= 2) {
      for (int pair = static_cast<int>(threadIdx.x);; pair += static_cast<int>(blockDim.x)) {
        const int low = 2 * pair - (pair & (distance - 1));
        const int high = distance == window / 2 ? low ^ (window - 1) : low + distance;
        if (low >= count) break;
        if (high < count && items[high] < items[low]) items[low] = std::exchange(items[high], items[low]);
      }
      if (distance > kWarp || (distance == 1 && window >= 2 * kWarp)) __syncthreads();
      else __syncwarp();
    }
  }
  __syncthreads();
}

/// A range that holds all the items, from their least and greatest keys. None is above `high`.
template <class Word>
__device__ __forceinline__ Range<Item<Word>> range_of(const Selection<Word>& job, const Item<Word>* items, int count,
                                                      Item<Word> high) {
  __shared__ Word extremes[2][kWarp];
  Word own[2] = {};  // the least is inverted
  shared_items(items, count)([&](Item<Word> item) {
    own[0] = std::max<Word>(own[0], ~job.key_of(item));
    own[1] = std::max<Word>(own[1], job.key_of(item));
  });
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    if (const Word best = warp_max(own[i]); lane_id() == 0) extremes[i][warp_id()] = best;
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 2; ++i) own[i] = warp_max<Word>(lane_id() * kWarp < blockDim.x ? extremes[i][lane_id()] : 0);
  return {job.item_of(~own[0], 0), std::min(high, job.last_item(own[1])), 0, count};
}

/// Returns false, and leaves the items alone, if a bucket is crowded or the buckets do not fit after the items.
template <class Item, class Put>
__device__ __forceinline__ bool try_bucket_sort(Item* items, int capacity, const Range<Item>& all, int kept, Put put) {
  __shared__ int last_bin;
  const auto source = shared_items(items, all.inside);
  const Digit digit(all);
  Bins bins = count_digits(source, digit);
  int before = count_before(bins);
  bool declines = false;
#pragma unroll
  for (int j = 0; j < kBinsPerThread; ++j) {
    const int size = std::exchange(bins.at[j], before);
    if (before < kept) {
      // The work on a bucket grows as its square.
      declines |= size * size > kWarp * max(kept, kWarp) || all.inside + before + size > capacity;
      if (before + size >= kept) last_bin = static_cast<int>(threadIdx.x) * kBinsPerThread + j;
    }
    before += size;
  }
  store_aligned(own_bins().at, bins);
  if (__syncthreads_or(declines) != 0) return false;

  Item* buckets = items + all.inside;
  int* ends = dynamic_shared<int>();
  const int last = last_bin;
  source([&](Item item) {
    if (digit(item) <= last) buckets[atomicAdd(ends + digit(item), 1)] = item;
  });
  __syncthreads();
  shared_items(buckets, ends[last])([&](Item item) {
    const int bin = digit(item), start = bin == 0 ? 0 : ends[bin - 1], end = ends[bin];
    int place = start;
#pragma unroll 2
    for (int i = start; i < end; ++i) place += buckets[i] < item ? 1 : 0;
    if (place < kept) put(place, item);
  });
  return true;
}

/// Writes the least `kept` of the `count` items after the histogram, in order, as the row's results from `first_place`
/// on. No item is above `high`, and there is room for `capacity`. A barrier must come before the memory's next use.
template <class Word>
__device__ __forceinline__ void partial_sort(const Row<Word>& row, int count, int capacity, Item<Word> high, int kept,
                                             int first_place) {
  __shared__ int chosen;
  Item<Word>* items = after_bins<Item<Word>>();
  const auto put = [&](int place, Item<Word> item) { row.put_item(first_place + place, item); };
  if (threadIdx.x == 0) chosen = 0;
  const Range all = range_of(row.job, items, count, high);
  if (try_bucket_sort(items, capacity, all, kept, put)) return;

  const int thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
  const Item<Word> bound = radix_select(shared_items(items, count), all, kept, 1 << (32 - __clz(kept - 1)));
  for (int first = 0; first < count; first += threads) {  // in place, as the writes never pass the reads
    const Item<Word> item = first + thread < count ? items[first + thread] : bound + 1;
    __syncthreads();
    if (item <= bound) items[atomicAdd(&chosen, 1)] = item;
  }
  __syncthreads();
  bitonic_sort(items, chosen);
  for (int place = thread; place < kept; place += threads) put(place, items[place]);
}

}  // namespace ndops::detail::selecting
