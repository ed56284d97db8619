// The folds of ../fold.hpp. A block takes a tile of a vector; of a matrix, a thread takes a tile of one column.
#include "ops/ragged/cuda/elements.cuh"
#include "ops/ragged/fold.hpp"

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

/// Every lane gets the same result, but for rounding, which depends only on the lane.
template <class Monoid, class State>
__device__ __forceinline__ State warp_fold(const Monoid& monoid, State state) {
#pragma unroll 1
  for (int distance = 1; distance < kWarp; distance *= 2) state = monoid.combine(state, shuffle_xor(state, distance));
  return state;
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

// A segmented reduction or scan of a tile in shared memory. Each thread folds a stretch of it, in which the last
// element of each row is marked with that row's number. A scan of the threads' tails then completes the first row of
// each.
template <class Monoid>
__global__ void __launch_bounds__(kThreads) fold_tile(const __grid_constant__ Fold<Monoid> fold) {
  using State = typename Monoid::State;
  __shared__ typename Monoid::Value values[kTileSteps];
  __shared__ std::uint16_t ends[kTileSteps];  // counted from 1
  if (fold.tiles.rows.are_bad()) return;
  const Monoid& monoid = fold.monoid;
  const Tile tile = fold.tiles[blockIdx.x];
  const int thread = static_cast<int>(threadIdx.x), count = static_cast<int>(tile.elements.size());
#pragma unroll
  for (int i = 0; i < kStepsPerThread; ++i) ends[thread + i * kThreads] = 0;
  __syncthreads();
  if (thread < count) {
    std::int64_t offsets[kStepsPerThread];
    typename Monoid::Value loaded[kStepsPerThread];
#pragma unroll
    for (int i = 0; i < kStepsPerThread; ++i)
      offsets[i] = fold.source(tile.elements.begin + min(thread + i * kThreads, count - 1), 0);
    load_values(loaded, fold.x.data, fold.x.dtype, offsets);
#pragma unroll
    for (int i = 0; i < kStepsPerThread; ++i) values[thread + i * kThreads] = loaded[i];
  }
  for (int number = thread; number < tile.end_row - tile.first_row; number += kThreads) {
    const RowSpan part = fold.tiles.part_of(tile, tile.first_row + number);
    if (part.size() > 0) ends[part.end - 1 - tile.elements.begin] = static_cast<std::uint16_t>(number + 1);
    else if (!fold.scans()) fold.end_row(blockIdx.x, tile, tile.first_row + number, 0, monoid.identity());
  }
  __syncthreads();

  const int first = thread * kStepsPerThread, last = min(first + kStepsPerThread, count);
  Tail<State> own{monoid.identity(), false};
  State head = own.state;
  int head_end = 0;
#pragma unroll 3
  for (int i = first; i < last; ++i) {
    own.state = monoid.combine(own.state, monoid.lift(values[i]));
    if (ends[i] == 0) continue;
    if (!own.follows_an_end) {
      head = own.state;
      head_end = ends[i];
    } else if (!fold.scans()) {
      fold.store(tile.first_row + ends[i] - 1, 0, own.state);
    }
    own = {monoid.identity(), true};
  }
  const Tail<State> before = tail_before(monoid, own);

  if (!fold.scans()) {
    if (head_end > 0)
      fold.end_row(blockIdx.x, tile, tile.first_row + head_end - 1, 0, monoid.combine(before.state, head));
    if (thread == kThreads - 1) fold.tails[blockIdx.x] = join(monoid, before, own).state;
  } else if constexpr (Scans<Monoid>) {
    const bool takes_carry = !before.follows_an_end && fold.tiles.rows.offset(tile.first_row + 1) > tile.elements.begin;
    State state = takes_carry ? monoid.combine(fold.tails[blockIdx.x], before.state) : before.state;
#pragma unroll 3
    for (int i = first; i < last; ++i) {
      const State after = monoid.combine(state, monoid.lift(values[i]));
      values[i] = monoid.lower(fold.exclusive ? state : after);
      state = ends[i] == 0 ? after : monoid.identity();
    }
    __syncthreads();
    switch_element<typename Monoid::Value>(fold.out.dtype, [&]<class T>(T) {
      T* out = static_cast<T*>(fold.out.data) + fold.out.offset(tile.elements.begin, 0);
#pragma unroll 5
      for (int i = thread; i < count; i += kThreads) out[i * fold.out.pitch] = convert<T>(values[i]);
    });
  }
}

/// Calls `use(element, value)` for every `step`th element of a span, with `Batch` loads in flight.
template <int Batch, class Monoid, class Use>
__device__ __forceinline__ void for_each_value(const Fold<Monoid>& fold, RowSpan span, int step, std::int64_t column,
                                               Use use) {
#pragma unroll 1
  for (std::int64_t first = span.begin; first < span.end; first += Batch * step) {
    std::int64_t offsets[Batch];
    typename Monoid::Value values[Batch];
#pragma unroll
    for (int u = 0; u < Batch; ++u) offsets[u] = fold.source(std::min(first + u * step, span.end - 1), column);
    load_values(values, fold.x.data, fold.x.dtype, offsets);
#pragma unroll
    for (int u = 0; u < Batch; ++u) {
      if (first + u * step < span.end) use(first + u * step, values[u]);
    }
  }
}

// A warp folds the tail of each tile of a vector, which is little of it unless the rows are long.
template <class Monoid>
__global__ void __launch_bounds__(kThreads) fold_tails(const __grid_constant__ Fold<Monoid> fold) {
  const std::int64_t number = thread_in_grid() / kWarp;
  if (number >= fold.tiles.count || fold.tiles.rows.are_bad()) return;
  const Tile tile = fold.tiles[number];
  const RowSpan tail = fold.tiles.part_of(tile, tile.end_row);
  auto state = fold.monoid.identity();
  for_each_value<8>(fold, {tail.begin + lane_id(), tail.end}, kWarp, 0,
                    [&](std::int64_t, auto value) { state = fold.monoid.combine(state, fold.monoid.lift(value)); });
  state = warp_fold(fold.monoid, state);
  if (lane_id() == 0) fold.tails[number] = state;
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
      for_each_value<4>(fold, fold.tiles.part_of(tile, row), 1, at[1], [&](std::int64_t element, auto value) {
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

template <class Monoid>
void run_fold(Cuda launch, const RaggedFold& job, const Monoid& monoid) {
  const std::int64_t width = job.x.layout.extent(1), work = (job.rows.length + job.rows.count) * width;
  const Fold<Monoid> fold(
      launch, job, monoid,
      width == 1 ? kTileSteps : std::clamp(work / kColumnThreads, kMinColumnSteps, kMaxColumnSteps));
  const std::int64_t tiles = fold.tiles.count, spans = ceil_div(tiles, kCarryThreads);
  auto* totals = launch->scratch<typename Monoid::State>((spans - 1) * width);
  const auto fold_tiles = [&](bool has_carries) {
    if (width == 1) launch_kernel(launch, fold_tile<Monoid>, {tiles, kThreads}, fold);
    else visit_all(launch, counted_loop(tiles, width), FoldColumn<Monoid>{fold, has_carries});
  };
  if (!job.scans || width > 1) fold_tiles(false);
  else if constexpr (Scans<Monoid>)
    launch_kernel(launch, fold_tails<Monoid>, {ceil_div(tiles, kThreads / kWarp), kThreads}, fold);
  const auto threads = static_cast<int>(std::min<std::int64_t>(round_up(tiles, kWarp), kCarryThreads));
  launch_kernel(launch, scan_tails<Monoid>, {(spans - 1) * width, threads}, fold, width, totals, false);
  launch_kernel(launch, scan_tails<Monoid>, {spans * width, threads}, fold, width, totals, true);
  if (job.scans) fold_tiles(true);
}

}  // namespace

void helpers::ragged_fold(Cuda launch, const RaggedFold& job) {
  switch_monoid(job, [&](const auto& monoid) { run_fold(launch, job, monoid); });
}

void helpers::ragged_softmax(Cuda launch, const Operand& out, const Operand& x, const RaggedRows& rows) {
  softmax(
      launch, out, x, rows, [&](const RaggedFold& job, const auto& monoid) { run_fold(launch, job, monoid); },
      [&](const auto& normalise) { for_each_element(launch, rows, normalise); });
}

}  // namespace ndops::detail
