// Cuts arrays into tiles for a kernel that works along one axis, at any strides. A slice is the elements along that
// axis.
//
// A tile has three axes: `inner`, along which the output is contiguous; `outer`, the next such axis, or the one along
// which the input is; and the slices' own. In shared memory it is a matrix, with the slices running down its columns.
//
// If whole slices fit, those of successive `outer`s   Otherwise each slice is split among several tiles, and
// follow each other down the columns:                 each (outer, inner) is a column:
//
//              inner ->                                            outer 0     outer 1
//   outer 0    a0 b0 c0   | `rows_per_slice`                       inner ->    inner ->
//              a1 b1 c1   v                               tile 0   a0 b0 c0    d0 e0 f0
//   outer 1    d0 e0 f0                                            a1 b1 c1    d1 e1 f1
//              d1 e1 f1                                   tile 1   a2 b2 c2    d2 e2 f2
#pragma once

#include "ops/engine/cuda/tile_copy.cuh"

namespace ndops::detail::axis_tiling {

enum TileAxis : std::uint8_t { kInner, kOuter, kAlong };
enum TileOperand : std::uint8_t { kOut, kFirstInput, kSecondInput };

struct AxisTiles {
  TileGrid grid;
  /// In the order of TileOperand.
  TileLayout layouts[3];
  std::int64_t count;

  /// The matrix in shared memory: its rows and columns, the step between rows, and the room that it takes.
  int rows, width, pitch, elements;
  /// From the start of one whole slice to the next, or 0 if slices are split.
  int rows_per_slice;
  /// Whether the input runs across the output so that no tile has long runs of both. Transposing first then costs less.
  bool has_short_runs;

  /// The axes that are in no tile.
  DeviceLoop<3> batches;
};

/// The inputs broadcast to `out`. `second` may be null; otherwise the two inputs share `bytes` of shared memory.
AxisTiles plan_axis_tiles(int axis, const Operand& out, const Operand& first, const Operand* second, int bytes);

}  // namespace ndops::detail::axis_tiling
