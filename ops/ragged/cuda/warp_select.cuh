// Warp select: a warp keeps a list of the least items so far, in order, with one in each lane.
#pragma once

#include "ops/engine/cuda/ptx.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/ragged/tuning.hpp"

namespace ndops::detail::ragged {

/// A step of a bitonic network across the lanes. The lanes that lack the bit `distance` keep the lesser item.
template <class Item>
__device__ __forceinline__ Item exchanged(Item own, int partner, int distance) {
  const Item other = __shfl_xor_sync(kWholeWarp, own, partner);
  return (other < own) == ((lane_id() & distance) == 0) ? other : own;
}

/// The least 32 items of two lists, as a list.
template <class Item>
__device__ __forceinline__ Item merged_lists(Item a, Item b) {
  Item own = std::min(a, __shfl_xor_sync(kWholeWarp, b, kWarp - 1));
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) own = exchanged(own, distance, distance);
  return own;
}

class WarpSelect {
 public:
  /// A key above a number that rises from item to item.
  using Item = unsigned long long;
  static constexpr Item kNone = ~Item{0};

  __device__ __forceinline__ explicit WarpSelect(int kept) : kept_(kept) {}

  /// Takes in `make(from[i * stride], i)` for each i from `begin` up to `end`.
  template <class T, class Make>
  __device__ __forceinline__ void add(const T* from, int stride, int begin, int end, Make make) {
#pragma unroll 1
    for (; end - begin > kSelectionLoads / 2 * kWarp; begin += kSelectionLoads * kWarp)
      add_batch<kSelectionLoads>(from, stride, begin, end, make);
#pragma unroll 1
    for (; begin < end; begin += kFewSelectionLoads * kWarp)
      add_batch<kFewSelectionLoads>(from, stride, begin, end, make);
  }

  /// This lane's place in the list.
  __device__ __forceinline__ Item own() const { return own_; }

 private:
  template <int Loads, class T, class Make>
  __device__ __forceinline__ void add_batch(const T* from, int stride, int begin, int end, Make make) {
    const int first = begin + lane_id(), left = end - first;
    from += first * stride;
    pin_global(from);
    T loaded[Loads] = {};
#pragma unroll
    for (int u = 0; u < Loads; ++u) {
      if (u * kWarp < left) loaded[u] = __ldg(from + u * kWarp * stride);
    }
    Item items[Loads];
#pragma unroll
    for (int u = 0; u < Loads; ++u) items[u] = make(loaded[u], first + u * kWarp);

    // The list starts from each lane's least item, which few of the others beat.
    Item seed = kNone;
    if (std::exchange(is_empty_, false)) {
      if (left > 0) seed = items[0];
#pragma unroll
      for (int u = 1; u < Loads; ++u) {
        if (u * kWarp < left && key_in(items[u]) < key_in(seed)) seed = items[u];
      }
      start_from(seed);
    }
#pragma unroll
    for (int u = 0; u < Loads; ++u) {
      const bool is_new = u * kWarp < left && static_cast<unsigned>(items[u]) != static_cast<unsigned>(seed);
      insert(items[u], __ballot_sync(kWholeWarp, is_new && items[u] < limit_));
    }
  }

  __device__ __forceinline__ static unsigned key_in(Item item) { return static_cast<unsigned>(item >> 32); }

  /// By bitonic sort.
  __device__ __forceinline__ void start_from(Item item) {
#pragma unroll
    for (int span = 2; span <= kWarp; span *= 2) {
#pragma unroll
      for (int distance = span / 2; distance > 0; distance /= 2)
        item = exchanged(item, distance == span / 2 ? span - 1 : distance, distance);
    }
    own_ = item;
    limit_ = __shfl_sync(kWholeWarp, own_, kept_ - 1);
  }

  /// Inserts the items of some lanes.
  __device__ __forceinline__ void insert(Item item, unsigned lanes) {
    while (lanes != 0) {
      const int lane = kWarp - 1 - __clz(lanes);
      const Item entering = __shfl_sync(kWholeWarp, item, lane), lower = __shfl_up_sync(kWholeWarp, own_, 1);
      if (entering < own_) own_ = lane_id() > 0 && entering < lower ? lower : entering;
      limit_ = __shfl_sync(kWholeWarp, own_, kept_ - 1);
      lanes &= __ballot_sync(kWholeWarp, item < limit_) & ~(1U << lane);
    }
  }

  /// The limit is the last item that is wanted.
  Item own_ = kNone, limit_ = kNone;
  int kept_;
  bool is_empty_ = true;
};

}  // namespace ndops::detail::ragged
