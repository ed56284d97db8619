// ragged_top_k by warp select, for k up to a warp's lanes. Other jobs are sorted.
//
// A warp keeps a row's best items in order, one in each lane, and inserts any later item that beats the kth. It takes a
// tile of rows (../tiles.hpp), and leaves lists for a row that begins or ends in another tile. The warp of the tile
// where such a row ends then selects from those lists.
#include "ops/element/key_codec.hpp"
#include "ops/engine/cuda/warp.cuh"
#include "ops/ragged/tiles.hpp"
#include "ops/ragged/top_k.hpp"
#include "ops/ragged/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace ragged;

/// An ordered key above its position.
using Item = unsigned long long;
constexpr Item kNone = ~Item{0};

class WarpSelect {
 public:
  /// Starts from an item in each lane, by bitonic sort.
  __device__ __forceinline__ WarpSelect(Item item, int kept) : own_(item), kept_(kept) {
#pragma unroll
    for (int window = 2; window <= kWarp; window *= 2) {
#pragma unroll
      for (int distance = window / 2; distance > 0; distance /= 2) {
        const Item other = __shfl_xor_sync(kWholeWarp, own_, distance == window / 2 ? window - 1 : distance);
        if ((other < own_) == ((lane_id() & distance) == 0)) own_ = other;
      }
    }
  }

  /// Takes in `make(load(i), i)` for each i of a span.
  template <int Batch, class Load, class Make>
  __device__ __forceinline__ void add(int begin, int end, Load load, Make make) {
#pragma unroll 1
    for (; begin < end; begin += Batch * kWarp) {
      decltype(load(0)) loaded[Batch];
#pragma unroll
      for (int u = 0; u < Batch; ++u) loaded[u] = load(min(begin + u * kWarp + lane_id(), end - 1));
#pragma unroll
      for (int u = 0; u < Batch; ++u) {
        const int i = begin + u * kWarp + lane_id();
        if (begin + u * kWarp < end) add(i < end ? make(loaded[u], i) : kNone);
      }
    }
  }

  /// This lane's place in the order.
  __device__ __forceinline__ Item own() const { return own_; }

 private:
  __device__ __forceinline__ void add(Item item) {
    for (int lane = 0; (lane = first_lane_with(item < __shfl_sync(kWholeWarp, own_, kept_ - 1))) >= 0;) {
      const Item entering = __shfl_sync(kWholeWarp, item, lane), lower = __shfl_up_sync(kWholeWarp, own_, 1);
      if (entering < own_) own_ = lane_id() > 0 && entering < lower ? lower : entering;
      if (lane_id() == lane) item = kNone;
    }
  }

  Item own_;
  int kept_;
};

struct Plan {
  __device__ __forceinline__ void put(std::int64_t row, Item item) const {
    if (lane_id() < kept) write(row * kept + lane_id(), item == kNone ? std::int64_t{-1} : static_cast<int>(item));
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

template <class T>
__global__ void __launch_bounds__(kThreads) select_in_tiles(const __grid_constant__ Plan plan, const T* keys) {
  const std::int64_t number = thread_in_grid() / kWarp;
  if (number >= plan.tiles.count || plan.tiles.rows.are_bad()) return;
  const Tile tile = plan.tiles[number];
  const auto load = [&](int i) { return __ldg(keys + i); };
  const auto make = [&](T bits, int position) {
    const unsigned key = plan.codec.ordered_key(bits);
    return Item{key - plan.rotation} << 32 | static_cast<unsigned>(position);
  };
  auto begin = static_cast<int>(tile.elements.begin);
  for (std::int64_t row = tile.first_row; row <= tile.end_row; ++row) {
    const auto end = static_cast<int>(row < tile.end_row ? plan.tiles.rows.offset(row + 1) : tile.elements.end);
    const int own = begin + lane_id();
    WarpSelect select(own < end ? make(load(own), own) : kNone, plan.kept);
    if (end - begin <= 2 * kWarp) select.add<1>(begin + kWarp, end, load, make);
    else select.add<8>(begin + kWarp, end, load, make);
    if (row > tile.first_row && row < tile.end_row) plan.put(row, select.own());
    else if (lane_id() < plan.kept)
      (row < tile.end_row ? plan.heads : plan.tails)[number * plan.kept + lane_id()] = select.own();
    begin = end;
  }
}

__global__ void __launch_bounds__(kThreads) select_from_lists(const __grid_constant__ Plan plan) {
  const std::int64_t number = thread_in_grid() / kWarp;
  if (number >= plan.tiles.count || plan.tiles.rows.are_bad()) return;
  const Tile tile = plan.tiles[number];
  if (!tile.ends_a_row()) return;
  const std::int64_t first = (plan.tiles.rows.offset(tile.first_row) + tile.first_row) / plan.tiles.steps;
  WarpSelect select(lane_id() < plan.kept ? plan.heads[number * plan.kept + lane_id()] : kNone, plan.kept);
  select.add<16>(
      0, static_cast<int>(number - first) * plan.kept, [&](int i) { return plan.tails[first * plan.kept + i]; },
      [](Item item, int) { return item; });
  plan.put(tile.first_row, select.own());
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
  const Grid grid{ceil_div(tiles.count, kThreads / kWarp), kThreads};
  const auto select = [&]<class T>(T) { launch_kernel(launch, select_in_tiles<T>, grid, plan, job.keys.as<T>()); };
  size_of(dtype) == 4   ? select(std::uint32_t{})
  : size_of(dtype) == 2 ? select(std::uint16_t{})
                        : select(std::uint8_t{});
  launch_kernel(launch, select_from_lists, grid, plan);
}

}  // namespace ndops::detail
