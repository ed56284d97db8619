// Reading a dense row for a selection: drawing its sample, and finding the items that do not exceed a bound.
#pragma once

#include "ops/engine/cuda/pack.cuh"
#include "ops/sort/cuda/selection.cuh"
#include "ops/sort/sampling.hpp"

namespace ndops::detail::selecting {

/// The least item of one group of the row's sample.
template <class Word>
__device__ __forceinline__ Item<Word> draw_group(const Row<Word>& row, const SamplePlan& plan, int group) {
  Item<Word> least = row.job.last_item();
  load_in_batches<4>(
      group, plan.groups * plan.draws_per_group, plan.groups,
      [&](int draw) { return row.bits(drawn_position(row.number, draw, row.job.length)); },
      [&](Word bits, int draw) {
        const int position = drawn_position(row.number, draw, row.job.length);
        least = std::min(least, row.job.item_of(row.job.codec.encode(bits), position));
      });
  return least;
}

/// A bound as a filter takes it. An element passes if its encoded key is at most a limit, which is higher up to the
/// bound's position than after it. The change waits for the next WarpTile, so up to that many more items pass.
template <class Word>
struct Threshold {
  Threshold() = default;
  /// Some item must not exceed `bound`.
  __device__ __forceinline__ Threshold(const Selection<Word>& job, Item<Word> bound)
      : early_limit(limit_for(job, job.key_of(bound))),
        late_limit(limit_for(job, job.key_of(bound) - job.key_step())),
        position(job.position_of(bound)),
        has_late(job.key_of(bound) > job.codec.tie(0)) {}

  Word early_limit, late_limit;
  int position;
  bool has_late;

 private:
  /// The highest encoded key whose ordered key is at most `key`. It saves the filter from tying every key.
  __device__ __forceinline__ static Word limit_for(const Selection<Word>& job, Word key) {
    if (key + (job.key_step() - 1) >= job.codec.tie(~Word{0})) return ~Word{0};
    if (job.codec.tie(key) > key) return key - 1;
    return job.codec.tie(key + job.key_step()) <= key ? key + job.key_step() : key;
  }
};

/// A thread's share of the encoded keys that a warp reads at a time, in aligned packs.
template <class Word>
class WarpTile {
 public:
  static constexpr int kPacks = 4, kPack = kPerPack<Word>, kKeys = kPacks * kPack, kSize = kWarp * kKeys;

  /// How many cover a row, at any alignment.
  __host__ __device__ static int count(int length) { return ceil_div(length + kPack - 1, kSize); }

  __device__ __forceinline__ WarpTile(const Row<Word>& row, int number) {
    const int length = row.job.length;
    switch_key_bytes<Word>(row.job.key_width, [&]<class T>(T) {
      start_ = number * kSize - misalignment<kPack>(row.template keys<T>());
      const T* from = row.template keys<T>() + position(0);
      Pack<T, kPack> packs[kPacks];
      if (start_ >= 0 && start_ + kSize <= length) {
#pragma unroll
        for (int p = 0; p < kPacks; ++p) packs[p] = load_aligned<kPack>(from + p * kWarp * kPack);
      } else {
        present_ = 0;
#pragma unroll
        for (int j = 0; j < kKeys; ++j) {
          const bool has = static_cast<unsigned>(position(j)) < static_cast<unsigned>(length);
          packs[j / kPack].at[j % kPack] = has ? from[position(j) - position(0)] : 0;
          present_ |= has ? 1U << j : 0;
        }
      }
      [[maybe_unused]] const int spare_bits = row.job.codec.spare_bits();
      __builtin_assume(spare_bits == 8 * (sizeof(Word) - sizeof(T)));  // so the encoding's shift is a constant
#pragma unroll
      for (int j = 0; j < kKeys; ++j) keys_[j] = row.job.codec.encode(packs[j / kPack].at[j % kPack]);
    });
  }

  /// Of this thread's key number `j`.
  __device__ __forceinline__ int position(int j) const {
    return start_ + lane_id() * kPack + j / kPack * kWarp * kPack + j % kPack;
  }

  /// A bit for each key that is in the row.
  __device__ __forceinline__ unsigned present() const { return present_; }

  /// A bit for each key that passes.
  __device__ __forceinline__ unsigned passing(const Threshold<Word>& threshold) const {
    const bool is_early = start_ <= threshold.position;
    const Word limit = is_early ? threshold.early_limit : threshold.late_limit;
    unsigned mask = 0;
#pragma unroll
    for (int j = 0; j < kKeys; ++j) {
      if (keys_[j] <= limit) mask |= 1U << j;
    }
    return is_early || threshold.has_late ? mask & present_ : 0;
  }

  /// Calls `f(key, position)` for each key that has a bit in `mask`.
  template <class F>
  __device__ __forceinline__ void for_each(unsigned mask, F f) const {
#pragma unroll
    for (int j = 0; j < kKeys; ++j) {
      if ((mask >> j & 1) != 0) f(keys_[j], position(j));
    }
  }

 private:
  Word keys_[kKeys];
  int start_;
  unsigned present_ = (1U << kKeys) - 1;
};

/// Calls `f(tile)` for a block's share of a row, which `parts` blocks share.
template <class Word, class F>
__device__ __forceinline__ void for_each_tile(const Row<Word>& row, int part, int parts, F f) {
  const int warps = static_cast<int>(blockDim.x) / kWarp, tiles = WarpTile<Word>::count(row.job.length);
#pragma unroll 1
  for (int tile = part * warps + warp_id(); tile < tiles; tile += parts * warps) f(WarpTile<Word>(row, tile));
}

/// The source, for radix select, of the items in that share.
template <class Word>
__device__ __forceinline__ auto row_items(const Row<Word>& row, int part, int parts) {
  return [&row, part, parts](auto visit) {
    for_each_tile(row, part, parts, [&](const WarpTile<Word>& tile) {
      tile.for_each(tile.present(), [&](Word key, int position) { visit(row.job.item_of(key, position)); });
    });
  };
}

}  // namespace ndops::detail::selecting
