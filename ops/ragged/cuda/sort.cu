// Segmented merge sort, after Baxter's: the work is cut by elements, and merges touch only the rows that cross a seam.
//
// 1. A bit marks each row's first element, and a search finds the row that crosses each seam between tiles.
// 2. A block sorts each tile in shared memory (merge.cuh).
// 3. A row that spans several tiles has its parts merged in pairs, a launch for each round. The rounds move it between
//    two buffers, and it starts in the one that leaves it in the output.
#include "ops/element/key_codec.hpp"
#include "ops/engine/atomics.hpp"
#include "ops/engine/cuda/visit.cuh"
#include "ops/ragged/cuda/merge.cuh"
#include "ops/ragged/helpers.hpp"

namespace ndops::detail {
namespace {

using namespace ragged;

/// A row that crosses a seam, and how many rounds it takes. Without one, all are 0.
struct Crossing {
  RowSpan row;
  int rounds;
};

struct Seams {
  /// The number is that of a row, or past the rows that of a seam.
  __device__ __forceinline__ void operator()(const Offsets<1>& /*at*/, std::int64_t number) const {
    if (rows.are_bad()) return;
    if (number < rows.count) {
      if (const RowSpan row = rows[number]; row.size() > 0)
        atomicOr(heads + row.begin / kWarp, 1U << row.begin % kWarp);
      return;
    }
    const std::int64_t seam = number - rows.count, place = seam * tile_keys;
    std::int64_t low = 0, high = rows.count - 1;
    while (low < high) {
      const std::int64_t middle = (low + high) / 2;
      if (rows.offset(middle + 1) <= place) low = middle + 1;
      else high = middle;
    }
    const RowSpan row = rows[low];
    if (row.begin >= place || row.end <= place) {
      crossings[seam] = {};
    } else {
      crossings[seam] = {row, 64 - __clzll((row.end - 1) / tile_keys - row.begin / tile_keys)};
      raise_to(most_rounds, static_cast<unsigned>(crossings[seam].rounds));
    }
  }

  RaggedRows rows;
  std::int64_t tile_keys, tiles;
  unsigned *most_rounds, *heads;
  /// At the start of each tile, and at the end of the last.
  Crossing* crossings;
};

template <class Word>
struct Plan {
  /// Item i of the tile gets the key at `place(i)`, for i below `count`.
  template <class Item, class Place>
  __device__ __forceinline__ void load(Item* shared, const void* from, int count, Place place) const {
    constexpr int kKeys = kKeysPerThread<Item>;
    if (threadIdx.x >= count) return;
    Word bits[kKeys];
    switch_keys([&]<class T>(T) {
#pragma unroll
      for (int u = 0; u < kKeys; ++u) bits[u] = static_cast<const T*>(from)[place(min(slot(u), count - 1))];
    });
#pragma unroll
    for (int u = 0; u < kKeys; ++u) {
      if constexpr (sizeof(Item) > sizeof(Word)) shared[slot(u)] = {codec.ordered_key(bits[u]), unsigned(slot(u))};
      else shared[slot(u)] = {codec.encode(bits[u])};
    }
  }

  /// Writes some items of the tile to the places from `first + part.begin` on, in a row that has `rounds_left`.
  /// `position(slot)` is an item's position.
  template <class Item, class Position>
  __device__ __forceinline__ void store(const Item* shared, int2 part, std::int64_t first, int rounds_left,
                                        Position position) const {
    constexpr bool kHasPositions = sizeof(Item) > sizeof(Word);
    if (!kHasPositions || rounds_left > 0) {
      switch_keys([&]<class T>(T) {
        T* to = static_cast<T*>(keys[rounds_left % 2]) + first;
#pragma unroll 5
        for (int i = part.x + slot(0); i < part.y; i += kThreads) to[i] = static_cast<T>(codec.decode(shared[i].key));
      });
    }
    if constexpr (kHasPositions) {
      const auto write = [&]<class Index>(Index* to) {
#pragma unroll 5
        for (int i = part.x + slot(0); i < part.y; i += kThreads) to[first + i] = position(Index{}, shared[i].slot);
      };
      if (position_width == 4) write(static_cast<int*>(positions[rounds_left % 2]));
      else write(static_cast<std::int64_t*>(positions[rounds_left % 2]));
    }
  }

  __device__ __forceinline__ static int slot(int u) { return static_cast<int>(threadIdx.x) + u * kThreads; }

  template <class F>
  __device__ __forceinline__ void switch_keys(F f) const {
    if (sizeof(Word) == 8 || key_width == 4) f(Word{});
    else if constexpr (sizeof(Word) == 4) key_width == 2 ? f(std::uint16_t{}) : f(std::uint8_t{});
  }

  Seams seams;
  KeyCodec<Word> codec;
  int key_width, position_width;
  const void* input;
  /// The first of each pair is the output.
  void *keys[2], *positions[2];
};

template <class Word, class Item>
__global__ void __launch_bounds__(kThreads) sort_tiles(const __grid_constant__ Plan<Word> plan) {
  constexpr int kKeys = kKeysPerThread<Item>, kTile = kTileKeys<Item>;
  __shared__ Item shared[kTile];
  if (plan.seams.rows.are_bad()) return;
  const std::int64_t first = std::int64_t{blockIdx.x} * kTile, own = first + threadIdx.x * kKeys;
  const auto count = static_cast<int>(std::min<std::int64_t>(plan.seams.rows.length - first, kTile));
  const unsigned* words = plan.seams.heads + own / kWarp;
  // Each place past the end is a row of its own.
  const unsigned padding = ~0U << std::clamp(count - static_cast<int>(threadIdx.x) * kKeys, 0, kKeys);
  const unsigned heads = (__funnelshift_r(words[0], words[1], own % kWarp) | padding) & ((1U << kKeys) - 1);
  const Crossing left = plan.seams.crossings[blockIdx.x], right = plan.seams.crossings[blockIdx.x + 1];
  plan.load(shared, plan.input, count, [&](int i) { return first + i; });
  __syncthreads();
  sort_in_block(shared, heads);

  const auto left_end = static_cast<int>(std::clamp<std::int64_t>(left.row.end - first, 0, count));
  const auto right_begin =
      static_cast<int>(right.rounds > 0 ? std::max<std::int64_t>(right.row.begin - first, left_end) : count);
#pragma unroll 1
  for (int k = 0; k < 3; ++k) {
    const int2 part = k == 0 ? int2{0, left_end} : k == 1 ? int2{left_end, right_begin} : int2{right_begin, count};
    plan.store(shared, part, first,
               k == 0   ? left.rounds
               : k == 1 ? 0
                        : right.rounds,
               [&]<class Index>(Index, unsigned slot) { return static_cast<Index>(first + slot); });
  }
}

/// A warp's merge path search in global memory, 32 ways at a time: how many of the first `done` come from run `a`.
template <class Word>
__device__ __forceinline__ std::int64_t taken_from_first(const Plan<Word>& plan, const void* keys, RowSpan a, RowSpan b,
                                                         std::int64_t done) {
  std::int64_t low = std::max<std::int64_t>(0, done - b.size()), high = std::min(done, a.size());
  while (low < high) {
    const std::int64_t step = ceil_div(high - low, kWarp), taken = low + lane_id() * step;
    bool is_too_few = false;
    if (taken < high) {
      plan.switch_keys([&]<class T>(T) {
        const T* from = static_cast<const T*>(keys);
        // Keys with positions were tied before they were stored.
        is_too_few = plan.codec.encode(from[b.begin + done - 1 - taken]) >= plan.codec.encode(from[a.begin + taken]);
      });
    }
    const int passed = __popc(__ballot_sync(kWholeWarp, is_too_few));
    high = std::min(high, low + passed * step);
    if (passed > 0) low += (passed - 1) * step + 1;
  }
  return low;
}

/// Makes one tile's part of a round's merge of a row.
template <class Word, class Item>
__device__ __forceinline__ void merge_part(const Plan<Word>& plan, Item* shared, std::int64_t tile, Crossing crossing,
                                           int round) {
  constexpr int kKeys = kKeysPerThread<Item>, kTile = kTileKeys<Item>;
  __shared__ std::int64_t taken[2];
  const RowSpan row = crossing.row;
  const auto clipped = [&](std::int64_t first, std::int64_t tiles) {
    return RowSpan{std::clamp(first * kTile, row.begin, row.end), std::min((first + tiles) * kTile, row.end)};
  };
  const std::int64_t width = std::int64_t{1} << round, pair = tile - ((tile - row.begin / kTile) & (2 * width - 1));
  const RowSpan a = clipped(pair, width), b = clipped(pair + width, width), part = clipped(tile, 1);
  const int source = (crossing.rounds - round) % 2, count = static_cast<int>(part.size());
  if (warp_id() < 2) {
    const std::int64_t found =
        taken_from_first(plan, plan.keys[source], a, b, (warp_id() == 0 ? part.begin : part.end) - a.begin);
    if (lane_id() == 0) taken[warp_id()] = found;
  }
  __syncthreads();
  const auto middle = static_cast<int>(taken[1] - taken[0]);
  const std::int64_t from_a = a.begin + taken[0], from_b = b.begin + (part.begin - a.begin - taken[0]) - middle;
  const auto place = [&](int slot) { return (slot < middle ? from_a : from_b) + slot; };
  plan.load(shared, plan.keys[source], count, place);
  __syncthreads();
  const int first = static_cast<int>(threadIdx.x) * kKeys;
  Item items[kKeys] = {};
  if (first < count) merge_runs(items, shared, {0, middle, count}, first);
  __syncthreads();
  if (first < count) {
#pragma unroll
    for (int i = 0; i < kKeys; ++i) shared[first + i] = items[i];
  }
  __syncthreads();
  plan.store(shared, {0, count}, part.begin, crossing.rounds - round - 1, [&]<class Index>(Index, unsigned slot) {
    return __ldg(static_cast<const Index*>(plan.positions[source]) + place(static_cast<int>(slot)));
  });
}

// Blocks take the seams in turn, so that a round which no row needs has few to launch.
template <class Word, class Item>
__global__ void __launch_bounds__(kThreads) merge_tiles(const __grid_constant__ Plan<Word> plan, int round) {
  __shared__ Item shared[kTileKeys<Item>];
  if (*plan.seams.most_rounds <= round) return;
  for (std::int64_t seam = blockIdx.x + 1; seam < plan.seams.tiles; seam += gridDim.x) {
    const Crossing crossing = plan.seams.crossings[seam];
    if (crossing.rounds <= round) continue;
    // A seam's block makes the tile after it, and the row's first seam also the one before.
#pragma unroll 1
    for (std::int64_t tile = seam - 1; tile <= seam; ++tile) {
      if (tile == seam || tile == crossing.row.begin / kTileKeys<Item>) merge_part(plan, shared, tile, crossing, round);
    }
  }
}

template <class Word, class Item>
void sort_rows(Cuda launch, const RaggedSort& job) {
  constexpr int kBlocksPerMultiprocessor = 12;
  const std::int64_t length = job.rows.length, tiles = ceil_div(length, kTileKeys<Item>);
  const auto spare = [&](const Operand& like) { return launch->scratch(like.dtype, {tiles > 1 ? length : 0}).data; };
  auto* words = zeroed_scratch<unsigned>(launch, tiles * kTileKeys<Item> / kWarp + 2);
  Plan<Word> plan{{job.rows, kTileKeys<Item>, tiles, words, words + 1, launch->scratch<Crossing>(tiles + 1)},
                  {job.keys.dtype, job.descending},
                  size_of(job.keys.dtype),
                  job.positions != nullptr ? size_of(job.positions->dtype) : 0,
                  job.keys.data,
                  {job.sorted_keys != nullptr ? job.sorted_keys->data : spare(job.keys), spare(job.keys)},
                  {}};
  if (job.positions != nullptr) {
    plan.positions[0] = job.positions->data;
    plan.positions[1] = spare(*job.positions);
  }
  visit_all(launch, counted_loop(job.rows.count + tiles + 1), plan.seams);
  launch_kernel(launch, sort_tiles<Word, Item>, {tiles, kThreads}, plan);
  const auto blocks = std::min<std::int64_t>(tiles - 1, kBlocksPerMultiprocessor * device_limits().multiprocessors);
  for (int round = 0; round < ceil_log2(tiles); ++round) {
    launch_kernel(launch, merge_tiles<Word, Item>, {blocks, kThreads}, plan, round);
  }
}

}  // namespace

void helpers::ragged_sort(Cuda launch, const RaggedSort& job) {
  switch_word(job.keys.dtype, [&]<class Word>(Word) {
    if (job.positions != nullptr) sort_rows<Word, Item<Word, true>>(launch, job);
    else sort_rows<Word, Item<Word, false>>(launch, job);
  });
}

}  // namespace ndops::detail
