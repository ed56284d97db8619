// ragged_top_k, for k up to a warp's lanes. Other jobs are sorted.
//
// A short row goes to one thread, which selects by a tournament. The rest go to warp select: a warp takes a tile of
// rows (../tiles.hpp), and leaves lists for a row that begins or ends in another tile. The warp of the tile where such
// a row ends then merges those lists.
#include "ops/element/key_codec.hpp"
#include "ops/engine/cuda/divisor32.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/ptx.cuh"
#include "ops/ragged/cuda/warp_select.cuh"
#include "ops/ragged/tiles.hpp"
#include "ops/ragged/top_k.hpp"

namespace ndops::detail {
namespace {

using namespace ragged;
using Item = WarpSelect::Item;

/// A tournament has this many groups, of as many keys.
constexpr int kGroup = 8, kMaxShortRow = kGroup * kGroup;
constexpr unsigned kHighestKey = ~0U;

struct Plan {
  __device__ __forceinline__ unsigned key_of(unsigned bits) const { return codec.ordered_key(bits) - rotation; }

  __device__ __forceinline__ void put(std::int64_t row, Item item) const {
    if (lane_id() < kept) write(row * kept + lane_id(), static_cast<int>(item));
  }
  __device__ __forceinline__ Item load_list(const Item* lists, std::int64_t tile) const {
    return lane_id() < kept ? lists[tile * kept + lane_id()] : WarpSelect::kNone;
  }

  Tiles tiles;
  KeyCodec<unsigned> codec;
  /// Taken from each ordered key. If NaNs come first and are to go last, it wraps theirs around.
  unsigned rotation;
  int kept;
  KeptWriter write;
  /// [tile, kept]: the lists for its head, and for its tail.
  Item *heads, *tails;
};

/// A thread's selection from a row of keys in shared memory. It holds the least key of each group, so that a round
/// looks into only one.
class Tournament {
 public:
  __device__ __forceinline__ explicit Tournament(unsigned* keys) : keys_(keys) {
#pragma unroll
    for (int group = 0; group < kGroup; ++group) winners_.at[group] = load_group(group).least();
  }

  /// Removes the first of the least keys, and returns its index.
  __device__ __forceinline__ int take() {
    const unsigned least = winners_.least();
    const int group = winners_.index_of(least);
    // What is taken, and the padding, become the highest key. Real keys that equal it are taken in their order.
    const int index = least != kHighestKey ? group * kGroup + load_group(group).index_of(least) : __ffsll(left_) - 1;
    left_ &= ~(1ULL << index);
    keys_[index] = kHighestKey;
    const unsigned winner = load_group(group).least();
#pragma unroll
    for (int i = 0; i < kGroup; ++i) winners_.at[i] = i == group ? winner : winners_.at[i];
    return index;
  }

 private:
  struct Group {
    __device__ __forceinline__ unsigned least() const {
      unsigned result = at[0];
#pragma unroll
      for (const unsigned key : at) result = min(result, key);
      return result;
    }
    __device__ __forceinline__ int index_of(unsigned key) const {
      int index = kGroup - 1;
#pragma unroll
      for (int i = kGroup - 2; i >= 0; --i) index = at[i] == key ? i : index;
      return index;
    }

    unsigned at[kGroup];
  };

  __device__ __forceinline__ Group load_group(int group) const {
    const Pack<unsigned> halves[] = {load_aligned<4>(keys_ + group * kGroup),
                                     load_aligned<4>(keys_ + group * kGroup + 4)};
    return same_bits<Group>(halves);
  }

  unsigned* keys_;
  Group winners_;
  unsigned long long left_ = ~0ULL;
};

// A warp takes 32 rows. It loads the short ones together, each lane selects from one, and it stores the results
// together.
template <class T>
__global__ void __launch_bounds__(kSelectionThreads)
    select_in_short_rows(const __grid_constant__ Plan plan, const T* keys, Divisor32 kept) {
  constexpr int kWarps = kSelectionThreads / kWarp, kRowsInFlight = 16, kLoads = kMaxShortRow / kWarp;
  struct alignas(16) Row {
    unsigned keys[kMaxShortRow];
    /// A row that is not short has a size of -1.
    int begin, size;
    std::uint8_t chosen[kWarp + 8];  // The spare bytes avoid bank conflicts.
  };
  __shared__ Row all_rows[kWarps][kWarp];
  const RaggedRows& rows = plan.tiles.rows;
  const std::int64_t first_row = thread_in_grid() - lane_id();
  if (first_row >= rows.count || rows.are_bad()) return;
  const RowSpan span = rows[std::min(thread_in_grid(), rows.count - 1)];
  const int size = thread_in_grid() < rows.count && span.size() <= kMaxShortRow ? static_cast<int>(span.size()) : -1;
  const int longest = warp_max(size);
  if (longest < 0) return;
  Row* warp_rows = all_rows[warp_id()];
  Row& own = warp_rows[lane_id()];
  own.begin = static_cast<int>(span.begin);
  own.size = size;
  __syncwarp();

#pragma unroll 1
  for (Row* batch = warp_rows; batch < warp_rows + kWarp && longest > 0; batch += kRowsInFlight) {
    T loaded[kRowsInFlight][kLoads] = {};
    int left[kRowsInFlight];
#pragma unroll
    for (int r = 0; r < kRowsInFlight; ++r) {
      const T* from = keys + batch[r].begin + lane_id();
      pin_global(from);
      left[r] = batch[r].size - lane_id();
#pragma unroll
      for (int u = 0; u < kLoads; ++u) {
        if (u * kWarp < left[r]) loaded[r][u] = __ldg(from + u * kWarp);
      }
    }
#pragma unroll
    for (int r = 0; r < kRowsInFlight; ++r) {
#pragma unroll
      for (int u = 0; u < kLoads; ++u) {
        unsigned key = plan.key_of(loaded[r][u]);
        pin(key);
        batch[r].keys[u * kWarp + lane_id()] = u * kWarp < left[r] ? key : kHighestKey;
      }
    }
  }
  __syncwarp();

  if (size > 0) {
    Tournament tournament(own.keys);
#pragma unroll 1
    for (int i = 0; i < min(size, plan.kept); ++i) own.chosen[i] = static_cast<std::uint8_t>(tournament.take());
  }
  __syncwarp();

  struct Result {
    bool is_wanted;
    int position;
    T value;
  };
  load_in_batches<4>(
      lane_id(), kWarp * plan.kept, kWarp,
      [&](int i) {
        const auto [row, place] = kept.divide(i);
        const Row& from = warp_rows[row];
        const int position = place < from.size ? from.begin + from.chosen[place] : -1;
        return Result{from.size >= 0, position, position >= 0 ? __ldg(keys + position) : T{}};
      },
      [&](Result result, int i) {
        if (result.is_wanted) plan.write(first_row * plan.kept + i, result.position, result.value);
      });
}

template <class T>
__global__ void __launch_bounds__(kSelectionThreads) select_in_tiles(const __grid_constant__ Plan plan, const T* keys) {
  const RaggedRows& rows = plan.tiles.rows;
  const std::int64_t number = thread_in_grid() / kWarp;
  if (number >= plan.tiles.count || rows.are_bad()) return;
  const Tile tile = plan.tiles[number];
  const std::int64_t last_row = std::min(tile.end_row, rows.count - 1);
  for (std::int64_t first_row = tile.first_row; first_row <= last_row; first_row += kWarp) {
    const RowSpan own = rows[std::min(first_row + lane_id(), last_row)];
    const bool is_long = first_row + lane_id() <= last_row && own.size() > kMaxShortRow;
    for (unsigned lanes = __ballot_sync(kWholeWarp, is_long); lanes != 0; lanes &= lanes - 1) {
      const int lane = __ffs(lanes) - 1;
      const std::int64_t row = first_row + lane;
      const int begin = __shfl_sync(kWholeWarp, static_cast<int>(std::max(own.begin, tile.elements.begin)), lane);
      const int end = __shfl_sync(kWholeWarp, static_cast<int>(std::min(own.end, tile.elements.end)), lane);
      WarpSelect select(plan.kept);
      select.add(keys, 1, begin, end,
                 [&](T bits, int position) { return Item{plan.key_of(bits)} << 32 | static_cast<unsigned>(position); });
      if (row > tile.first_row && row < tile.end_row) plan.put(row, select.own());
      else if (lane_id() < plan.kept)
        (row < tile.end_row ? plan.heads : plan.tails)[number * plan.kept + lane_id()] = select.own();
    }
  }
}

// Of more than k lists, only the k with the best first items matter.
__global__ void __launch_bounds__(kSelectionThreads) select_from_lists(const __grid_constant__ Plan plan) {
  const std::int64_t number = thread_in_grid() / kWarp;
  if (number >= plan.tiles.count || plan.tiles.rows.are_bad()) return;
  const Tile tile = plan.tiles[number];
  const RowSpan row = plan.tiles.rows[tile.first_row];
  if (!tile.ends_a_row() || row.size() <= kMaxShortRow) return;
  const std::int64_t first_tile = (row.begin + tile.first_row) / plan.tiles.steps;
  const auto tails = static_cast<int>(number - first_tile);
  int tail = lane_id();
  if (tails > plan.kept) {
    WarpSelect best(plan.kept);
    // The lists are in the order of their positions, so their numbers break ties as those would.
    best.add(plan.tails + first_tile * plan.kept, plan.kept, 0, tails,
             [](Item item, int i) { return (item >> 32 << 32) | static_cast<unsigned>(i); });
    tail = static_cast<int>(best.own());
  }
  Item own = plan.load_list(plan.heads, number);
  for (int i = 0; i < min(tails, plan.kept); ++i)
    own = merged_lists(own, plan.load_list(plan.tails, first_tile + __shfl_sync(kWholeWarp, tail, i)));
  plan.put(tile.first_row, own);
}

}  // namespace

void helpers::ragged_top_k(Cuda launch, const RaggedTopK& job) {
  const DType dtype = job.keys.dtype;
  if (job.kept() > kWarp || size_of(dtype) == 8 || job.rows.length > 1 << 30) return top_k_by_sorting(launch, job);
  const Tiles tiles = cut_into_tiles(launch, job.rows, kSelectionSteps);
  const KeyCodec<unsigned> codec(dtype, job.descending);
  const bool nans_go_last = job.skip_nan && job.descending && is_floating(dtype);
  const Plan plan{tiles,
                  codec,
                  nans_go_last ? codec.ordered_key(static_cast<unsigned>(infinity_bits(dtype)) + 1) + 1 : 0,
                  static_cast<int>(job.kept()),
                  KeptWriter(job),
                  launch->scratch<Item>(tiles.count * job.kept()),
                  launch->scratch<Item>(tiles.count * job.kept())};
  const Grid by_rows{ceil_div(job.rows.count, kSelectionThreads), kSelectionThreads};
  const Grid by_tiles{ceil_div(tiles.count, kSelectionThreads / kWarp), kSelectionThreads};
  const auto select = [&]<class T>(T) {
    launch_kernel(launch, select_in_short_rows<T>, by_rows, plan, job.keys.as<T>(), job.kept());
    launch_kernel(launch, select_in_tiles<T>, by_tiles, plan, job.keys.as<T>());
  };
  size_of(dtype) == 4   ? select(std::uint32_t{})
  : size_of(dtype) == 2 ? select(std::uint16_t{})
                        : select(std::uint8_t{});
  launch_kernel(launch, select_from_lists, by_tiles, plan);
}

}  // namespace ndops::detail
