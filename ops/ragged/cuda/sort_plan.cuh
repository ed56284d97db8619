// What the two kernels of a ragged sort share.
#pragma once

#include "ops/element/key_codec.hpp"
#include "ops/engine/cuda/ptx.cuh"
#include "ops/engine/cuda/switch_bytes.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/ragged/tiles.hpp"
#include "ops/ragged/tuning.hpp"

namespace ndops::detail::ragged {

/// Dense vectors for keys and for their positions. One that is not wanted is null.
struct SortBuffer {
  void *keys, *positions;
  int position_width;
};

/// A run of a row that has several.
struct PartialRun {
  RowSpan row;
  std::int64_t begin;
};

/// It starts as zeros.
struct MergeProgress {
  unsigned partial_runs, most_rounds, tickets;
};

template <class Word>
struct SortPlan {
  /// How many rounds of merges a row of more than one run takes.
  __device__ __forceinline__ int rounds_for(RowSpan row) const { return 64 - __clzll(row.size() - 1) - capacity_bits; }

  /// The rounds move a row between two buffers, and the last moves it to the output.
  __device__ __forceinline__ const SortBuffer& buffer_for(int rounds_left) const {
    return rounds_left == 0 ? output : buffers[rounds_left % 2];
  }

  /// `for_each(put)` calls `put(i, key, position)` for each item that is to go to place `first + i`. It runs once for
  /// each vector, so that no loop has to test a width.
  template <bool HasPositions, class ForEach>
  __device__ __forceinline__ void store(const SortBuffer& to, std::int64_t first, ForEach for_each) const {
    if (!HasPositions || to.keys != nullptr) {
      switch_key_bytes<Word>(key_width, [&]<class T>(T) {
        T* out = static_cast<T*>(to.keys) + first;
        pin_global(out);
        for_each([&](int i, Word key, auto /*position*/) { out[i] = static_cast<T>(codec.decode(key)); });
      });
    }
    if (!HasPositions || to.positions == nullptr) return;
    const auto store_positions = [&]<class Index>(Index* out) {
      pin_global(out);
      for_each([&](int i, Word /*key*/, auto position) { out[i] = static_cast<Index>(position); });
    };
    if (to.position_width == 4) store_positions(static_cast<std::uint32_t*>(to.positions) + first);
    else store_positions(static_cast<std::uint64_t*>(to.positions) + first);
  }

  Tiles tiles;
  KeyCodec<Word> codec;
  int key_width;
  /// The logarithm of the most keys that a block sorts at once.
  int capacity_bits;
  const void* input;
  SortBuffer output, buffers[2];
  MergeProgress* progress;
  /// In no order.
  PartialRun* partial_runs;
  /// For each row of several runs, at its offset over the capacity: how many runs its merges have made.
  unsigned* runs_made;
};

}  // namespace ndops::detail::ragged
