// A single-pass scan with decoupled look-back, for any axis and strides.
//
// 1. A block takes a ticket, and loads that tile into shared memory.
// 2. Each thread totals its part of a column, serially.
// 3. The block scans those totals down the columns (column_scan.cuh).
// 4. If slices are split, it publishes the tile's total and looks back for its carry (carry.cuh).
// 5. Each thread scans its part in place, from its prefix, and the block stores the tile.
//
// Tiles do not overlap, so the output may be the input.
#pragma once

#include "ops/engine/cuda/ptx.cuh"
#include "ops/scan/cuda/carry.cuh"
#include "ops/scan/operators.hpp"

namespace ndops::detail::scanning {

/// Pulls a later tile's share of a dense input into L2, which keeps memory busy while blocks wait for their carries.
__device__ __forceinline__ void prefetch(const Plan& plan, const void* input, int bytes_per_tile, std::int64_t tile) {
  tile += plan.reverse ? -plan.prefetch_distance : plan.prefetch_distance;
  if (tile >= 0 && tile < plan.count)
    prefetch_to_l2(static_cast<const std::byte*>(input) + tile * bytes_per_tile, bytes_per_tile);
}

/// One thread's rows of one column in shared memory, in the order of the scan.
template <class Operator>
struct Part {
  using T = typename Operator::Value;
  using State = typename Operator::State;
  static constexpr int kUnroll = sizeof(T) * Operator::kInputs <= 8 ? 8 : 4;

  T* start;
  int step, count;
  /// From a value to its weight.
  int to_weight;

  /// The total of the rows after the first `skipped`.
  __device__ __forceinline__ State total(const Operator& op, int skipped) const {
    State state = op.identity();
    const auto try_batch = [&](T* /*at*/, [[maybe_unused]] const auto& values) {
      if constexpr (Speculates<Operator>) return op.try_append(state, values, [](int, T, T) {});
      else return false;
    };
    for_each_row(skipped, try_batch,
                 [&](T* /*at*/, T value, T weight) { state = append<false>(op, state, value, weight); });
    return state;
  }

  /// Scans in place from `state`. If `Restarts`, a new slice begins after `until_start` rows, and then every
  /// `rows_per_slice`.
  template <bool Restarts>
  __device__ __forceinline__ void scan(const Operator& op, State state, bool exclusive, int until_start,
                                       int rows_per_slice) const {
    const auto try_batch = [&]([[maybe_unused]] T* at, [[maybe_unused]] const auto& values) {
      if constexpr (Speculates<Operator>) {
        const auto store = [&](int i, T before, T after) { at[i * step] = exclusive ? before : after; };
        if (state.steps != 0 || (Restarts && until_start < kUnroll) || !op.try_append(state, values, store))
          return false;
        until_start -= kUnroll;
      }
      return Speculates<Operator>;
    };
    for_each_row(0, try_batch, [&](T* at, T value, T weight) {
      if (Restarts && until_start-- == 0) {
        state = op.identity();
        until_start = rows_per_slice - 1;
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

  /// Calls `visit(address, value, weight)` for each row from `first` on. A batch of loads goes ahead of the visits,
  /// which are left out if `try_batch(address, values)` deals with the batch.
  template <class TryBatch, class Visit>
  __device__ __forceinline__ void for_each_row(int first, TryBatch try_batch, Visit visit) const {
    const auto weight_at = [&](const T* at) { return Operator::kInputs == 2 ? at[to_weight] : T{}; };
    T* at = start + first * step;
    int left = count - first;
#pragma unroll 1
    for (; left >= kUnroll; left -= kUnroll, at += kUnroll * step) {
      T values[kUnroll], weights[kUnroll];
#pragma unroll
      for (int i = 0; i < kUnroll; ++i) {
        values[i] = at[i * step];
        weights[i] = weight_at(at + i * step);
      }
      if (try_batch(at, values)) continue;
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
    single_pass_scan(const __grid_constant__ Plan plan, const Operator op, typename Operator::Value* out,
                     const void* values, const typename Operator::Value* weights, std::uint64_t* carries) {
  using T = typename Operator::Value;
  using State = typename Operator::State;
  T* shared = dynamic_shared<T>();
  const unsigned ticket = plan.tiles_per_slice > 1 ? take_ticket(reinterpret_cast<unsigned*>(carries)) : blockIdx.x;
  const std::int64_t tile_id = plan.reverse ? plan.count - 1 - ticket : ticket;

  // What the last steps need waits here, which leaves the registers to the scan.
  __shared__ Tile out_tile;
  __shared__ T* out_start;
  const TileGrid::Place place = plan.grid.place(tile_id);
  const Offsets<3> batch = plan.batches(place.batch);
  const auto offset = [&](TileOperand k) { return batch[k] + plan.layouts[k].offset(place); };
  const auto tile = [&](TileOperand k) { return plan.layouts[k].tile(place.extents); };
  const int rows = (place.extents[kOuter] - 1) * plan.rows_per_slice + place.extents[kAlong];
  const auto tile_in_slice =
      static_cast<unsigned>(plan.reverse ? plan.tiles_per_slice - 1 - place.index[kAlong] : place.index[kAlong]);
  if (threadIdx.x == kThreads - 1) {
    out_tile = tile(kOut);
    out_start = out + offset(kOut);
    prefetch(plan, values, plan.values_prefetched, tile_id);
    if (Operator::kInputs == 2) prefetch(plan, weights, plan.weights_prefetched, tile_id);
  }
  const std::int64_t weights_offset = Operator::kInputs == 2 ? offset(kWeights) : 0;
  switch_source<T>(plan.source_dtype, [&, start = offset(kValues), from = tile(kValues)](auto source) {
    load_tile(shared, static_cast<const decltype(source)*>(values) + start, from);
  });
  if constexpr (Operator::kInputs == 2) load_tile(shared + plan.elements, weights + weights_offset, tile(kWeights));
  await_loads();

  // Columns past the array's edge hold garbage, which reaches only results that are never stored.
  ColumnScan<Operator> columns(plan, op);
  const int first_row = columns.part * plan.rows_per_part;
  Part<Operator> own_part{shared + (plan.reverse ? rows - 1 - first_row : first_row) * plan.pitch + columns.column,
                          plan.reverse ? -plan.pitch : plan.pitch, max(min(rows - first_row, plan.rows_per_part), 0),
                          plan.elements};
  if (plan.rows_per_slice == 0) {  // split slices: each column is a piece of one
    auto [start, total] = columns.combine(own_part.total(op, 0));
    if (plan.tiles_per_slice > 1) {
      std::uint64_t* node = carries + kWordsPerLine + std::int64_t{ticket} * published_words<State>(plan.width);
      start = op.combine(CarryTree<Operator>(plan, op, columns).exchange(total, tile_in_slice, node), start);
    }
    own_part.template scan<false>(op, start, plan.exclusive, 0, 0);
  } else if (plan.parts > 1) {  // whole slices: a segmented scan, which restarts with each
    const auto slice_start = [&](int row) { return small_quotient(row, plan.rows_per_slice) * plan.rows_per_slice; };
    const int first_start = slice_start(first_row);
    const int last_start = slice_start(first_row + plan.rows_per_part - 1);
    const State total = own_part.total(op, max(last_start - first_row, 0));
    const State start = columns
                            .combine(total, small_quotient(first_start, plan.rows_per_part),
                                     small_quotient(last_start, plan.rows_per_part))
                            .before;
    const int until_start = first_start == first_row ? 0 : first_start + plan.rows_per_slice - first_row;
    own_part.template scan<true>(op, start, plan.exclusive, until_start, plan.rows_per_slice);
  } else {  // whole slices, in so many columns that a thread takes whole ones
    for (int column = static_cast<int>(threadIdx.x); column < plan.width;
         column += kThreads, own_part.start += kThreads) {
      own_part.template scan<true>(op, op.identity(), plan.exclusive, 0, plan.rows_per_slice);
    }
  }
  __syncthreads();
  store_tile(out_start, shared, out_tile);
}

}  // namespace ndops::detail::scanning
