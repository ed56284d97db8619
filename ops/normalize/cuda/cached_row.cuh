// A dense row that a block reads once and then writes. Softmax and the norms share it.
//
// 1. Each thread reads its packs, and folds them. As much of the row as fits waits in shared memory.
// 2. The block's threads combine their totals.
// 3. Each thread writes the same packs, backwards, so that the part that did not fit is still in L2.
#pragma once

#include <algorithm>
#include <ndops/error.hpp>

#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/normalize/tuning.hpp"

namespace ndops::detail::normalizing {

struct RowsPlan {
  /// `loop` has the offsets of each row in the output and in the input.
  RowsPlan(const Loop<2>& loop, std::int64_t row_length, int element_bytes)
      : length(static_cast<int>(row_length)), starts(loop) {
    constexpr int kStaticSharedBytes = 1 << 10;
    if (row_length > 1 << 30) throw ShapeError("a row on the GPU has at most 2^30 elements");
    const int packs = length / (kPackBytes / element_bytes);
    const int per_thread = packs <= kMaxOneBatchPacks ? kRowPacksInFlight : 2 * kRowPacksInFlight;
    const int threads = std::clamp<int>(round_up(ceil_div(packs, per_thread), kWarp), kWarp, kMaxRowThreads);
    cached_packs = std::min(packs, (device_limits().shared_bytes - kStaticSharedBytes) / kPackBytes);
    grid = {loop.size(), threads, cached_packs * kPackBytes};
  }

  int length;
  /// How many of a row's packs wait in shared memory.
  int cached_packs;
  Grid grid;
  /// That of block 0, since there may be more rows than one grid has blocks.
  std::int64_t first_row = 0;
  DeviceLoop<2> starts;
};

/// Packs are aligned in the output, which may be the input. The first threads take the elements before and after
/// them, at the row's edges. Visitors take a Pack of either length.
template <class T>
class CachedRow {
 public:
  static constexpr int kPer = kPerPack<T>;

  __device__ __forceinline__ CachedRow(const RowsPlan& plan, T* out, const T* x) : cached_packs_(plan.cached_packs) {
    const auto [to, from] = plan.starts(plan.first_row + blockIdx.x);
    head_ = min(-misalignment<kPer>(out + to) & (kPer - 1), plan.length);
    packs_ = (plan.length - head_) / kPer;
    out_ = out + to + head_;
    x_ = x + from + head_;
    edge_ = thread() < head_ ? thread() - head_ : packs_ * kPer + thread() - head_;
    has_edge_ = edge_ < plan.length - head_;
    if (has_edge_) edge_value_ = x_[edge_];
  }

  /// Only until the first total.
  __device__ __forceinline__ T first() const { return x_[-head_]; }

  /// Calls `visit(pack)` for this thread's part of the row. The first call must come before any other.
  template <bool IsFirst = true, class Visit>
  __device__ __forceinline__ void read(Visit visit) const {
    load_in_batches<kRowPacksInFlight>(
        thread(), packs_, threads(), [&](int i) { return IsFirst ? load(i) : reload(i); },
        [&](uint4 bits, int i) {
          if (IsFirst && i < cached_packs_) dynamic_shared<uint4>()[i] = bits;
          visit(std::bit_cast<Pack<T>>(bits));
        });
    if (has_edge_) visit(Pack<T, 1>{edge_value_});
  }

  /// Gives each thread the same combination of their values. `none` changes no value.
  template <class Value, class Combine>
  __device__ __forceinline__ Value total(Value value, Value none, Combine combine) const {
    __shared__ Value of_warps[kWarp], whole;
    const auto over_warp = [&] {
#pragma unroll
      for (int distance = kWarp / 2; distance > 0; distance /= 2) value = combine(value, shuffle_down(value, distance));
    };
    over_warp();
    if (threads() == kWarp) return shuffle_from(value, 0);
    if (lane_id() == 0) of_warps[warp_id()] = value;
    __syncthreads();
    if (warp_id() == 0) {
      value = lane_id() * kWarp < threads() ? of_warps[lane_id()] : none;
      over_warp();
      if (lane_id() == 0) whole = value;
    }
    __syncthreads();
    return whole;
  }

  /// Calls `change(pack, its first column)`, and stores the pack.
  template <class Change>
  __device__ __forceinline__ void write(Change change) const {
    if (has_edge_) {
      Pack<T, 1> pack{edge_value_};
      change(pack, head_ + edge_);
      out_[edge_] = pack.at[0];
    }
    const int last = thread() + (packs_ - 1 - thread()) / threads() * threads();
    load_in_batches<kRowPacksInFlight>(
        0, thread() < packs_ ? last + 1 : 0, threads(), [&](int back) { return reload(last - back); },
        [&](uint4 bits, int back) {
          auto pack = std::bit_cast<Pack<T>>(bits);
          change(pack, head_ + (last - back) * kPer);
          store_aligned(out_ + (last - back) * kPer, pack);
        });
  }

 private:
  __device__ __forceinline__ static int thread() { return static_cast<int>(threadIdx.x); }
  __device__ __forceinline__ static int threads() { return static_cast<int>(blockDim.x); }
  __device__ __forceinline__ uint4 load(int pack) const { return load_pack_bits<kPer>(x_ + pack * kPer); }
  __device__ __forceinline__ uint4 reload(int pack) const {
    return pack < cached_packs_ ? dynamic_shared<uint4>()[pack] : load(pack);
  }

  /// These point to the first pack, which has `head_` elements before it.
  T* out_;
  const T* x_;
  int head_, packs_, cached_packs_;
  /// This thread's element at an edge, counted from the first pack.
  int edge_;
  bool has_edge_;
  T edge_value_{};
};

}  // namespace ndops::detail::normalizing
