// What both ways of selecting share. They start from the best key of each group of 32 neighbours, and order keys so
// that the highest is the best.
#pragma once

#include "ops/sort/cuda/algorithms.cuh"
#include "ops/sort/cuda/thread_items.cuh"

namespace ndops::detail::sorting {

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

/// A warp encodes up to 1,024 keys from `first` into shared memory, and returns the best ordered key of each lane's
/// group. Absent keys are 0, which is no better than any.
template <class Word>
__device__ __forceinline__ Word load_groups(const Rows& keys, const KeyCodec<Word>& codec, std::int64_t row, int first,
                                            int length, Word* smem) {
  switch_key_bytes<Word>(keys.width, [&]<class T>(T) {
    constexpr int kUnroll = kThreadItems / ceil_div(sizeof(T), 4);
    const T* from = keys.row<T>(row) + first + lane_id();
    const auto load = [&](auto has) {
#pragma unroll
      for (int base = 0; base < kThreadItems; base += kUnroll) {
        T regs[kUnroll];
#pragma unroll
        for (int i = 0; i < kUnroll; ++i) regs[i] = has(base + i) ? from[(base + i) * kWarp] : 0;
#pragma unroll
        for (int i = 0; i < kUnroll; ++i)
          smem[(base + i) * kThreadPitch + lane_id()] = has(base + i) ? codec.encode(regs[i]) : 0;
      }
    };
    if (length - first >= kWarpItems) load([](int) { return true; });
    else load([&](int i) { return i * kWarp < length - first - lane_id(); });
  });
  __syncwarp();
  Word best = 0;
  for_each_item(smem + lane_id() * kThreadPitch, [&](int, Word key) { best = key > best ? key : best; });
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

}  // namespace ndops::detail::sorting
