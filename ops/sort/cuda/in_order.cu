// Finds whether rows are already in order, and copies them to the outputs as it goes, so that such rows are then done.
//
// Each warp takes tiles in turn, and stops once any warp has met an inversion. Most rows have one among their first few
// keys, so those are looked at first.
#include "ops/engine/cuda/indexing.cuh"
#include "ops/sort/cuda/algorithms.cuh"

namespace ndops::detail::sorting {
namespace {

constexpr int kCheckThreads = 256, kBlocksPerMultiprocessor = 4;
/// A thread's keys in a tile, which are 32 apart.
template <class Word>
constexpr int kKeysPerThread = 64 / sizeof(Word);

/// Writes a thread's elements of a tile, as far as the outputs are kept.
template <class T, class Element, int N>
__device__ __forceinline__ void store_kept(T* to, const Element (&elements)[N], int kept) {
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (i * kWarp < kept) to[i * kWarp] = static_cast<T>(elements[i]);
  }
}

template <class Word>
__global__ void __launch_bounds__(kCheckThreads, kBlocksPerMultiprocessor)
    copy_while_in_order(const __grid_constant__ RowSort job, const KeyCodec<Word> codec, Divisor tiles_per_row,
                        volatile unsigned* out_of_order) {
  constexpr int kItems = kKeysPerThread<Word>, kTile = kWarp * kItems;
  bool inverted = false;
  switch_key_bytes<Word>(job.keys.width, [&]<class T>(T) {
    const T* head = job.keys.row<T>(0) + lane_id();
    inverted = codec.ordered_key(head[1]) < codec.ordered_key(head[0]);
  });
  if (__any_sync(kWholeWarp, inverted)) {
    if (thread_in_grid() == 0) *out_of_order = 1;
    return;
  }

  const std::int64_t tiles = job.rows * tiles_per_row.value();
  for (std::int64_t tile = thread_in_grid() / kWarp; tile < tiles; tile += gridDim.x * (kCheckThreads / kWarp)) {
    const auto [row, index] = tiles_per_row.divide(tile);
    const std::int64_t first = index * kTile + lane_id();
    const auto places_before = [&](std::int64_t end) {
      return static_cast<int>(std::clamp<std::int64_t>(end - first, 0, kTile + 1));
    };
    const int left = places_before(job.length), kept = places_before(job.kept);
    const bool stopped = *out_of_order != 0;
    Word bits[kItems], after_tile = 0;
    switch_key_bytes<Word>(job.keys.width, [&, row = row]<class T>(T) {
      const T* keys = job.keys.row<T>(row) + first;
#pragma unroll
      for (int i = 0; i < kItems; ++i) bits[i] = i * kWarp < left ? keys[i * kWarp] : 0;
      if (lane_id() == 0 && kTile < left) after_tile = keys[kTile];
    });
    Word key = codec.ordered_key(bits[0]);
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const Word later = codec.ordered_key(i + 1 < kItems ? bits[(i + 1) % kItems] : after_tile);
      const Word next = __shfl_sync(kWholeWarp, lane_id() == 0 ? later : key, lane_id() + 1);
      inverted |= i * kWarp + 1 < left && next < key;
      key = later;
    }
    if (__any_sync(kWholeWarp, inverted || stopped)) {
      if (lane_id() == 0 && !stopped) *out_of_order = 1;
      return;
    }

    if (job.sorted_keys && job.sorted_keys.data != job.keys.data) {
      switch_key_bytes<Word>(
          job.keys.width, [&, row = row]<class T>(T) { store_kept(job.sorted_keys.row<T>(row) + first, bits, kept); });
    }
    if (job.sorted_values.data == job.values.data) continue;
    switch_bytes<std::uint64_t>(job.sorted_values.width, [&, row = row]<class T>(T) {
      const T* from = job.values ? job.values.row<T>(row) + first : nullptr;
      T values[kItems];
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        values[i] = from != nullptr && i * kWarp < kept ? from[i * kWarp] : static_cast<T>(first + i * kWarp);
      }
      store_kept(job.sorted_values.row<T>(row) + first, values, kept);
    });
  }
}

}  // namespace

void copy_if_in_order(Cuda launch, const RowSort& job, unsigned* out_of_order) {
  switch_word(job.dtype, [&]<class Word>(Word) {
    launch_kernel(launch, copy_while_in_order<Word>,
                  {device_limits().multiprocessors * kBlocksPerMultiprocessor, kCheckThreads}, job,
                  stable_codec<Word>(job.dtype, job.descending, static_cast<bool>(job.sorted_values)),
                  ceil_div(job.length, kWarp * kKeysPerThread<Word>), out_of_order);
  });
}

}  // namespace ndops::detail::sorting
