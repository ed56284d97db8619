// What both ways of selecting share. They rest on the best of each line of 32 neighbours; a higher rank is better.
#pragma once

#include "ops/sort/cuda/algorithms.cuh"
#include "ops/sort/cuda/lines.cuh"

namespace ndops::sorting {

template <class Word>
KeyCodec<Word> best_is_highest(const RowSort& job) {
  return {job.dtype, !job.descending};
}

template <class Word>
__device__ __forceinline__ Word load_key(const Rows& keys, std::int64_t row, std::int64_t position) {
  Word bits = 0;
  switch_key_bytes<Word>(keys.width, [&]<class T>(T) { bits = keys.row<T>(row)[position]; });
  return bits;
}

/// A warp encodes up to 1,024 keys from `first` into its cells, and returns the best rank of each lane's line.
/// Absent keys are 0, which is no better than any.
template <class Word>
__device__ __forceinline__ Word load_lines(const Rows& keys, const KeyCodec<Word>& codec, std::int64_t row, int first,
                                           int length, Word* cells) {
  switch_key_bytes<Word>(keys.width, [&]<class T>(T) {
    constexpr int kHeld = kLine / ceil_div(sizeof(T), 4);
    const T* from = keys.row<T>(row) + first + lane_id();
    const auto load = [&](auto has) {
#pragma unroll
      for (int base = 0; base < kLine; base += kHeld) {
        T held[kHeld];
#pragma unroll
        for (int i = 0; i < kHeld; ++i) held[i] = has(base + i) ? from[(base + i) * kWarp] : 0;
#pragma unroll
        for (int i = 0; i < kHeld; ++i)
          cells[(base + i) * kLinePitch + lane_id()] = has(base + i) ? codec.encode(held[i]) : 0;
      }
    };
    if (length - first >= kWarpSlots) load([](int) { return true; });
    else load([&](int i) { return i * kWarp < length - first - lane_id(); });
  });
  __syncwarp();
  Word best = 0;
  read_line(cells + lane_id() * kLinePitch, [&](int, Word key) { best = key > best ? key : best; });
  __syncwarp();
  return codec.tie(best);
}

/// Writes the key at `position`, and the position, as result number `place`.
template <class Word>
__device__ __forceinline__ void put_result(const RowSort& job, std::int64_t row, int place, int position) {
  switch_key_bytes<Word>(job.keys.width,
                         [&]<class T>(T) { job.sorted_keys.row<T>(row)[place] = job.keys.row<T>(row)[position]; });
  if (job.sorted_values.width == 4) job.sorted_values.row<std::int32_t>(row)[place] = position;
  else job.sorted_values.row<std::int64_t>(row)[place] = position;
}

}  // namespace ndops::sorting
