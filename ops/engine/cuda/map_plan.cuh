// How a map is shared among threads.
//
// The planner's innermost loop is a row, cut into packs that are aligned in the output. A thread takes two of them.
// - Short rows that follow each other in the output are joined into one, so that packs are whole. An input that does
//   not follow suit jumps at the end of each period.
// - If an input runs across the output, a block takes a tile of rows, so that it uses the whole of each sector that it
//   fetches.
#pragma once

#include "ops/engine/cuda/indexing.cuh"

namespace ndops::detail::mapping {

template <int Operands>
struct Plan {
  LoopAxis<Operands> row;
  /// Whether the output runs along the row, and each input does too or stays where it is.
  bool is_plain;
  /// The length of the rows that were joined, or 1.
  Divisor period;
  /// Has every bit set whose number is a multiple of the period.
  unsigned period_bits;
  /// What each operand moves at the end of a period, besides its stride.
  Offsets<Operands> jumps;

  /// The threads along a row, or along a tile's row. A thread's two packs are that far apart.
  Divisor width;
  /// The rows of a tile, or 0 without tiles. They are along the first loop of `rows`, of extent `across`.
  int height;
  std::int64_t across;
  /// A warp's rows are this far apart, so that their packs start in the same column.
  int row_step;
  Divisor tiles_per_row, tiles_across;

  std::int64_t threads;
  DeviceLoop<Operands> rows;
};

template <int Operands>
struct PlannedMap {
  Plan<Operands> plan;
  Grid grid;
};

/// The inputs broadcast to `out`.
template <std::size_t Inputs>
PlannedMap<1 + Inputs> plan_map(const Operand& out, std::array<const ShapeInfo*, Inputs> inputs, int per_pack,
                                bool may_join);

}  // namespace ndops::detail::mapping
