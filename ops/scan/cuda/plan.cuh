// How a scan is shared among blocks and threads.
//
// A block takes one of axis_tiles.cuh's tiles: a matrix that is scanned down its columns. Each column is cut into parts
// of consecutive rows, and thread `part * width + column` takes one:
//
//             column ->
//   part 0    t0 t1 t2    | `rows_per_part`
//             t0 t1 t2    v
//   part 1    t3 t4 t5
//             t3 t4 t5
#pragma once

#include "ops/engine/cuda/axis_tiles.cuh"
#include "ops/scan/helpers.hpp"

namespace ndops::detail::scanning {

using namespace axis_tiling;

inline constexpr TileOperand kValues = kFirstInput, kWeights = kSecondInput;

struct Plan : AxisTiles {
  bool exclusive, reverse;
  DType source_dtype;
  int parts, rows_per_part;

  /// How many tiles a slice is split among, and how far apart their numbers are.
  unsigned tiles_per_slice, tile_distance;
  /// Log2 of the radix of the carry tree.
  int radix_bits;

  /// For a dense input, the bytes that each tile fetches into L2, else 0; and how many tiles ahead.
  int values_prefetched, weights_prefetched, prefetch_distance;
};

Plan make_plan(const ScanJob& job, int state_size);

}  // namespace ndops::detail::scanning
