// The scan kernel: one pass over memory, for any axis and strides.
//
// A block loads a tile. Each thread totals its run of rows, the totals are combined down the columns and with the
// carry from earlier tiles, and the thread goes over its rows again to write the results in place. Then the block
// stores the tile. Tiles do not overlap, so the output may be the input.
#pragma once

#include "ops/common/cuda/ptx.cuh"
#include "ops/scan/cuda/carry.cuh"
#include "ops/scan/operators.hpp"

namespace ndops::scanning {

/// Pulls a later tile's share of a dense input into L2, which keeps memory busy while blocks wait for their carries.
__device__ __forceinline__ void prefetch(const Plan& plan, const void* input, int bytes_per_tile, std::int64_t tile) {
  tile += plan.reverse ? -plan.prefetch_distance : plan.prefetch_distance;
  if (tile >= 0 && tile < plan.tiles)
    prefetch_to_l2(static_cast<const std::byte*>(input) + tile * bytes_per_tile, bytes_per_tile);
}

/// Some rows of one column in shared memory, in the order of the scan.
template <class Operator>
struct Run {
  using T = typename Operator::Value;
  using State = typename Operator::State;

  T* cell;
  int step, count;
  /// From a value to its weight.
  int to_weight;

  /// The total of the rows after the first `skipped`.
  __device__ __forceinline__ State total(const Operator& op, int skipped) const {
    State state = op.identity();
    for_each_row(skipped, [&](T* /*at*/, T value, T weight) { state = append<false>(op, state, value, weight); });
    return state;
  }

  /// Scans in place from `state`. If `Restarts`, a new lane begins after `until_start` rows, and then every `period`.
  template <bool Restarts>
  __device__ __forceinline__ void scan(const Operator& op, State state, bool exclusive, int until_start,
                                       int period) const {
    for_each_row(0, [&](T* at, T value, T weight) {
      if (Restarts && until_start-- == 0) {
        state = op.identity();
        until_start = period - 1;
      }
      const State before = std::exchange(state, append<true>(op, state, value, weight));
      *at = op.lower(Operator::kInputs == 1 && exclusive ? before : state);
    });
  }

  template <bool FromStart>
  __device__ __forceinline__ static State append(const Operator& op, State state, T value, T weight) {
    if constexpr (Operator::kInputs == 2) return op.template append<FromStart>(state, value, weight);
    else return op.combine(state, op.lift(value, weight));
  }

  /// Calls `visit(address, value, weight)` for each row from `first` on. A batch of loads goes ahead of the visits.
  template <class Visit>
  __device__ __forceinline__ void for_each_row(int first, Visit visit) const {
    constexpr int kUnroll = sizeof(T) * Operator::kInputs <= 8 ? 8 : 4;
    const auto weight_at = [&](const T* at) { return Operator::kInputs == 2 ? at[to_weight] : T{}; };
    T* at = cell + first * step;
    int left = count - first;
#pragma unroll 1
    for (; left >= kUnroll; left -= kUnroll, at += kUnroll * step) {
      T values[kUnroll], weights[kUnroll];
#pragma unroll
      for (int i = 0; i < kUnroll; ++i) {
        values[i] = at[i * step];
        weights[i] = weight_at(at + i * step);
      }
#pragma unroll
      for (int i = 0; i < kUnroll; ++i) visit(at + i * step, values[i], weights[i]);
    }
#pragma unroll 1
    for (; left > 0; --left, at += step) visit(at, *at, weight_at(at));
  }
};

/// `carries` is zeroed: a ticket counter on the first line, and then each tile's published words.
template <class Operator>
__global__ void __launch_bounds__(kThreads, blocks_per_multiprocessor(sizeof(typename Operator::Value)))
    scan_tiles(const __grid_constant__ Plan plan, const Operator op, typename Operator::Value* out, const void* values,
               const typename Operator::Value* weights, std::uint64_t* carries) {
  using T = typename Operator::Value;
  using State = typename Operator::State;
  T* shared = dynamic_shared<T>();
  const unsigned turn = plan.chunks > 1 ? take_ticket(reinterpret_cast<unsigned*>(carries)) : blockIdx.x;
  const std::int64_t tile = plan.reverse ? plan.tiles - 1 - turn : turn;

  // What the last steps need waits here, which leaves the registers to the scan.
  __shared__ Box out_box;
  __shared__ T* out_start;
  const BoxGrid::Place place = plan.grid.place(tile);
  const Offsets<3> batch = plan.batches(place.batch);
  const auto offset = [&](ScanOperand k) { return batch[k] + plan.layouts[k].offset(place); };
  const auto box = [&](ScanOperand k) { return plan.layouts[k].box(place.extents); };
  const int rows = (place.extents[kOuter] - 1) * plan.period + place.extents[kLane];
  const auto chunk = static_cast<unsigned>(plan.reverse ? plan.chunks - 1 - place.index[kLane] : place.index[kLane]);
  if (threadIdx.x == kThreads - 1) {
    out_box = box(kOut);
    out_start = out + offset(kOut);
    prefetch(plan, values, plan.values_prefetched, tile);
    if (Operator::kInputs == 2) prefetch(plan, weights, plan.weights_prefetched, tile);
  }
  const std::int64_t weights_offset = Operator::kInputs == 2 ? offset(kWeights) : 0;
  switch_source<T>(plan.source_dtype, [&, start = offset(kValues), from = box(kValues)](auto source) {
    load_box(shared, static_cast<const decltype(source)*>(values) + start, from);
  });
  if constexpr (Operator::kInputs == 2) load_box(shared + plan.elements, weights + weights_offset, box(kWeights));
  await_loads();

  // Columns past the array's edge hold garbage, which reaches only results that are never stored.
  Columns<Operator> columns(plan, op);
  const int first_row = columns.segment * plan.run;
  Run<Operator> run{shared + (plan.reverse ? rows - 1 - first_row : first_row) * plan.pitch + columns.column,
                    plan.reverse ? -plan.pitch : plan.pitch, max(min(rows - first_row, plan.run), 0), plan.elements};
  if (plan.period == 0) {
    auto [start, total] = columns.combine(run.total(op, 0));
    if (plan.chunks > 1) {
      std::uint64_t* slot = carries + kWordsPerLine + std::int64_t{turn} * published_words<State>(plan.width);
      start = op.combine(columns.exchange_carry(total, chunk, slot), start);
    }
    run.template scan<false>(op, start, plan.exclusive, 0, 0);
  } else if (plan.segments > 1) {
    const auto lane_start = [&](int row) { return small_quotient(row, plan.period) * plan.period; };
    const int first_start = lane_start(first_row);
    const int last_start = lane_start(first_row + plan.run - 1);
    const State total = run.total(op, max(last_start - first_row, 0));
    const State start =
        columns.combine(total, small_quotient(first_start, plan.run), small_quotient(last_start, plan.run)).before;
    const int until_start = first_start == first_row ? 0 : first_start + plan.period - first_row;
    run.template scan<true>(op, start, plan.exclusive, until_start, plan.period);
  } else {  // at least as many columns as threads, or nearly
    for (int column = static_cast<int>(threadIdx.x); column < plan.width; column += kThreads, run.cell += kThreads) {
      run.template scan<true>(op, op.identity(), plan.exclusive, 0, plan.period);
    }
  }
  __syncthreads();
  store_box(out_start, shared, out_box);
}

}  // namespace ndops::scanning
