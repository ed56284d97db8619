// Most-significant-digit radix select, by a block: each pass narrows a range of items to one bin of a histogram.
//
// Items come from a source, a function that calls its argument on each of the calling thread's items. The histogram
// lies at the start of dynamic shared memory, and the block's size is a power of two.
#pragma once

#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/warp.cuh"

namespace ndops::detail::selecting {

inline constexpr int kBinsPerThread = 4;
/// A thread's bins of the histogram.
using Bins = Pack<int, kBinsPerThread>;

__device__ __forceinline__ Bins& own_bins() { return dynamic_shared<Bins>()[threadIdx.x]; }

/// The dynamic shared memory past the histogram.
template <class T>
__device__ __forceinline__ T* after_bins() {
  return reinterpret_cast<T*>(dynamic_shared<Bins>() + blockDim.x);
}

/// The `inside` items from `low` to `high`, both included, which have `before` items below them.
template <class Item>
struct Range {
  Item low, high;
  int before, inside;

  /// Whether at most `most` items are no higher than `high`, or else the range is a single item.
  __device__ __forceinline__ bool ends_by(int most) const { return before + inside <= most || low == high; }
};

/// Spreads a range evenly over the bins, so that a narrow one takes few passes.
template <class Item>
struct Digit {
  __device__ __forceinline__ explicit Digit(const Range<Item>& range) : low(range.low), span(range.high - range.low) {
    int bits = 64 - __clzll(static_cast<std::int64_t>(span));
    if constexpr (sizeof(Item) == 16) {
      if (span >> 64 != 0) bits = 128 - __clzll(static_cast<std::int64_t>(span >> 64));
    }
    shift = max(bits - (__ffs(static_cast<int>(blockDim.x) * kBinsPerThread) - 1), 0);
  }
  __device__ __forceinline__ bool covers(Item item) const { return item - low <= span; }
  __device__ __forceinline__ int operator()(Item item) const { return static_cast<int>((item - low) >> shift); }
  __device__ __forceinline__ Item first_of(int bin) const { return low + (static_cast<Item>(bin) << shift); }

  Item low, span;
  int shift;
};

/// Makes the histogram of the items that `digit` covers, and returns this thread's bins.
template <class Item, class Source>
__device__ __forceinline__ Bins count_digits(Source source, const Digit<Item>& digit) {
  own_bins() = {};
  __syncthreads();
  source([&](Item item) {
    if (digit.covers(item)) atomicAdd(dynamic_shared<int>() + digit(item), 1);
  });
  __syncthreads();
  return load_aligned<kBinsPerThread>(own_bins().at);
}

/// Adds a block's bins to the `totals` of the `parts` blocks that share a pass. Returns true to the last of them, with
/// the totals in `bins`, and leaves those clear for the next pass. `parts_done` runs on from pass to pass.
__device__ __forceinline__ bool add_to_totals(Bins& bins, Bins* totals, int* parts_done, int parts) {
  int* own = totals[threadIdx.x].at;
#pragma unroll
  for (int j = 0; j < kBinsPerThread; ++j) {
    if (bins.at[j] != 0) atomicAdd(own + j, bins.at[j]);
  }
  __threadfence();
  __syncthreads();
  if (__syncthreads_or(threadIdx.x == 0 && (atomicAdd(parts_done, 1) + 1) % parts == 0) == 0) return false;
  __threadfence();
#pragma unroll
  for (int j = 0; j < kBinsPerThread; ++j) bins.at[j] = atomicExch(own + j, 0);
  return true;
}

/// The sum of the bins before this thread's.
__device__ __forceinline__ int count_before(const Bins& bins) {
  int sum = 0;
#pragma unroll
  for (const int count : bins.at) sum += count;
  return block_exclusive_sum(sum).prefix;
}

/// The bin of `range` that holds the `fewest`-th item.
template <class Item>
__device__ __forceinline__ Range<Item> choose_bin(const Range<Item>& range, const Bins& bins, int fewest) {
  __shared__ int3 chosen;
  int before = range.before + count_before(bins);
#pragma unroll
  for (int j = 0; j < kBinsPerThread; before += bins.at[j++]) {
    if (before < fewest && fewest <= before + bins.at[j])
      chosen = {static_cast<int>(threadIdx.x) * kBinsPerThread + j, before, bins.at[j]};
  }
  __syncthreads();
  const Digit digit(range);
  return {digit.first_of(chosen.x), std::min<Item>(range.high, digit.first_of(chosen.x + 1) - 1), chosen.y, chosen.z};
}

/// A bound that at least `fewest` items do not exceed, and at most `most` if they are distinct. `range` must hold the
/// `fewest`-th item.
template <class Item, class Source>
__device__ __forceinline__ Item radix_select(Source source, Range<Item> range, int fewest, int most) {
  while (!range.ends_by(most)) range = choose_bin(range, count_digits(source, Digit(range)), fewest);
  return range.high;
}

/// The source of `count` items in shared memory.
template <class Item>
__device__ __forceinline__ auto shared_items(const Item* items, int count) {
  return [=](auto visit) {
    for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x)) visit(items[i]);
  };
}

}  // namespace ndops::detail::selecting
