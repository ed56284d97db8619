// The folds of ../fold.hpp. A warp takes a tile of a vector (fold_vector.cuh); of a matrix, a thread takes a tile of
// one column.
#include "ops/ragged/cuda/fold_vector.cuh"

namespace ndops::detail {
namespace {

using namespace ragged;

constexpr int kCarryThreads = 512;

/// The state of what follows the last row's end in a stretch, or of all of it if no row ends there.
template <class State>
struct Tail {
  State state;
  bool follows_an_end;
};

template <class Monoid, class State>
__device__ __forceinline__ Tail<State> join(const Monoid& monoid, const Tail<State>& a, const Tail<State>& b) {
  return {b.follows_an_end ? b.state : monoid.combine(a.state, b.state), a.follows_an_end || b.follows_an_end};
}

/// Every lane gets the same result.
template <class Monoid, class State>
__device__ __forceinline__ State warp_fold(const Monoid& monoid, State state) {
#pragma unroll 1
  for (int distance = 1; distance < kWarp; distance *= 2) state = monoid.combine(state, shuffle_xor(state, distance));
  return shuffle_from(state, 0);
}

/// A segmented scan by a block: the tail of the lower threads' stretches together. It has one barrier.
template <class Monoid, class State>
__device__ __forceinline__ Tail<State> tail_before(const Monoid& monoid, Tail<State> own) {
  __shared__ Tail<State> warp_tails[kCarryThreads / kWarp];
#pragma unroll 1
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const Tail<State> earlier{shuffle_up(own.state, distance), shuffle_up(own.follows_an_end, distance)};
    if (lane_id() >= distance) own = join(monoid, earlier, own);
  }
  if (lane_id() == kWarp - 1) warp_tails[warp_id()] = own;
  const Tail<State> in_warp{shuffle_up(own.state, 1), shuffle_up(own.follows_an_end, 1)};
  __syncthreads();
  Tail<State> before{monoid.identity(), false};
#pragma unroll 1
  for (int warp = 0; warp < warp_id(); ++warp) before = join(monoid, before, warp_tails[warp]);
  return lane_id() > 0 ? join(monoid, before, in_warp) : before;
}

/// Calls `use(element, value)` down a span of one column, with several loads in flight.
template <class Monoid, class Use>
__device__ __forceinline__ void for_each_value(const Fold<Monoid>& fold, RowSpan span, std::int64_t column, Use use) {
  constexpr int kBatch = 4;
#pragma unroll 1
  for (std::int64_t first = span.begin; first < span.end; first += kBatch) {
    std::int64_t offsets[kBatch];
    typename Monoid::Value values[kBatch];
#pragma unroll
    for (int u = 0; u < kBatch; ++u) offsets[u] = fold.source(std::min(first + u, span.end - 1), column);
    load_values(values, fold.x.data, fold.x.dtype, offsets);
#pragma unroll
    for (int u = 0; u < kBatch; ++u) {
      if (first + u < span.end) use(first + u, values[u]);
    }
  }
}

/// A thread walks down one column of a tile. The offsets are the tile and the column.
template <class Monoid>
struct FoldColumn {
  __device__ __forceinline__ void operator()(const Offsets<2>& at, std::int64_t index) const {
    if (fold.tiles.rows.are_bad()) return;
    const Monoid& monoid = fold.monoid;
    const Tile tile = fold.tiles[at[0]];
    auto state = has_carries ? fold.tails[index] : monoid.identity();
    for (std::int64_t row = fold.scans() && !has_carries ? tile.end_row : tile.first_row;; ++row) {
      for_each_value(fold, fold.tiles.part_of(tile, row), at[1], [&](std::int64_t element, auto value) {
        const auto after = monoid.combine(state, monoid.lift(value));
        if (Scans<Monoid> && has_carries) fold.store(element, at[1], fold.exclusive ? state : after);
        state = after;
      });
      if (row == tile.end_row) break;
      if (!fold.scans()) fold.end_row(at[0], tile, row, at[1], state);
      state = monoid.identity();
    }
    if (!has_carries) fold.tails[index] = state;
  }

  Fold<Monoid> fold;
  /// Whether this is a scan's second pass.
  bool has_carries;
};

/// The state of the row that is open at the start of a span of tiles, from the totals of the spans before it.
template <class Monoid, class State>
__device__ __forceinline__ State carry_into(const Fold<Monoid>& fold, const State* totals, std::int64_t span,
                                            std::int64_t column) {
  const std::int64_t row = fold.tiles[span * kCarryThreads].first_row;
  const std::int64_t first = (fold.tiles.rows.offset(row) + row) / (fold.tiles.steps * kCarryThreads);
  State state = fold.monoid.identity();
#pragma unroll 1
  for (std::int64_t earlier = first + lane_id(); earlier < span; earlier += kWarp)
    state = fold.monoid.combine(state, totals[earlier * fold.width + column]);
  return warp_fold(fold.monoid, state);
}

// Reduce-then-scan of the tails. A block takes a span of tiles in one column, with a thread for each. The first launch
// leaves each span's total, and the second passes the carries.
template <class Monoid>
__global__ void __launch_bounds__(kCarryThreads)
    scan_tails(const __grid_constant__ Fold<Monoid> fold, Divisor width, typename Monoid::State* totals, bool passes) {
  using State = typename Monoid::State;
  if (fold.tiles.rows.are_bad()) return;
  const auto [span, column] = width.divide(blockIdx.x);
  const std::int64_t number = span * kCarryThreads + threadIdx.x;
  Tail<State> own{fold.monoid.identity(), false};
  if (number < fold.tiles.count) own = {fold.tails[number * fold.width + column], fold.tiles[number].ends_a_row()};
  const Tail<State> before = tail_before(fold.monoid, own);
  if (passes) {
    const Tail<State> carry{carry_into(fold, totals, span, column), false};
    if (number < fold.tiles.count) fold.pass_carry(number, column, join(fold.monoid, carry, before).state);
  } else if (threadIdx.x == kCarryThreads - 1) {
    totals[blockIdx.x] = join(fold.monoid, before, own).state;
  }
}

Grid warp_for_each(const Tiles& tiles) { return {ceil_div(tiles.count, kFoldThreads / kWarp), kFoldThreads}; }

/// The first pass over the tiles, or with `has_carries` a scan's second.
template <class Monoid>
void fold_tiles(Cuda launch, const Fold<Monoid>& fold, bool has_carries) {
  if (fold.width > 1)
    return visit_all(launch, counted_loop(fold.tiles.count, fold.width), FoldColumn<Monoid>{fold, has_carries});
  const auto fold_vector = [&]<class Held>(Held) {
    if (!has_carries) launch_kernel(launch, reduce_tiles<Monoid, Held>, warp_for_each(fold.tiles), fold);
    else if constexpr (Scans<Monoid>) launch_kernel(launch, scan_tiles<Monoid, Held>, warp_for_each(fold.tiles), fold);
  };
  if constexpr (std::derived_from<Monoid, monoids::OfFloats>) {
    if constexpr (Scans<Monoid>) {
      if (has_carries && size_of(fold.out.dtype) == 2)
        return launch_kernel(launch, scan_tiles<Monoid, float, true>, warp_for_each(fold.tiles), fold);
    }
    if (fold.x.dtype != DType::float64) return fold_vector(float{});
  }
  fold_vector(typename Monoid::Value{});
}

template <class Monoid>
Tiles run_fold(Cuda launch, const RaggedFold& job, const Monoid& monoid) {
  const std::int64_t width = job.x.layout.extent(1), work = (job.rows.length + job.rows.count) * width;
  const Fold<Monoid> fold(launch, job, monoid,
                          width == 1 ? std::clamp(work / kVectorTiles, kMinVectorSteps, kMaxVectorSteps)
                                     : std::clamp(work / kColumnThreads, kMinColumnSteps, kMaxColumnSteps));
  const std::int64_t tiles = fold.tiles.count, spans = ceil_div(tiles, kCarryThreads);
  auto* totals = launch->scratch<typename Monoid::State>((spans - 1) * width);
  fold_tiles(launch, fold, false);
  const auto threads = static_cast<int>(std::min<std::int64_t>(round_up(tiles, kWarp), kCarryThreads));
  launch_kernel(launch, scan_tails<Monoid>, {(spans - 1) * width, threads}, fold, width, totals, false);
  launch_kernel(launch, scan_tails<Monoid>, {spans * width, threads}, fold, width, totals, true);
  if (job.scans) fold_tiles(launch, fold, true);
  return fold.tiles;
}

}  // namespace

void helpers::ragged_fold(Cuda launch, const RaggedFold& job) {
  switch_monoid(job, [&](const auto& monoid) { run_fold(launch, job, monoid); });
}

void helpers::ragged_softmax(Cuda launch, const Operand& out, const Operand& x, const RaggedRows& rows) {
  softmax(
      launch, out, x, rows, [&](const RaggedFold& job, const auto& monoid) { return run_fold(launch, job, monoid); },
      [&]<class T>(const Tiles& tiles, const Normalise<T>& normalise) {
        launch_kernel(launch, normalise_tiles<Widened<T>>, warp_for_each(tiles), tiles, Matrix(x), Matrix(out),
                      normalise.totals);
      });
}

}  // namespace ndops::detail
