// How a scan is cut into tiles.
//
// A tile is a box of three axes: `inner`, along which the output is contiguous; `outer`, the next such axis, or the
// one along which the input is; and the scanned axis. In shared memory it is a matrix that is scanned down its columns.
//   stacked  Whole lanes fit. Those of successive `outer`s follow each other down a column, `period` rows apart.
//   chunked  They do not. Each (outer, inner) is a column, and a lane takes several tiles, which pass on a carry.
#pragma once

#include "ops/common/cuda/box_mover.cuh"
#include "ops/scan/helpers.hpp"

namespace ndops::scanning {

inline constexpr int kThreads = 256;
/// For elements of `size` bytes. With more blocks the kernels would spill registers, and shared memory leaves no cache
/// to catch those.
constexpr int blocks_per_multiprocessor(int size) { return size < 4 ? 3 : 4; }
/// An odd number of words a thread: that far apart, the threads of a warp are in different banks. Each thread also has
/// two states in shared memory, and those of over 8 bytes take their room from the tile.
constexpr int tile_bytes(int size, int state_size) {
  return kThreads * ((size < 4 ? 65 : 49) - 2 * (std::max(state_size - 8, 0) / 4)) * 4;
}

enum TileAxis : std::uint8_t { kInner, kOuter, kLane };
enum ScanOperand : std::uint8_t { kOut, kValues, kWeights };

struct Plan {
  BoxGrid grid;
  BoxLayout layouts[3];
  std::int64_t tiles;
  bool exclusive, reverse;
  DType source_dtype;
  /// Whether the input runs across the output so that no tile has long runs of both.
  bool scattered;

  /// The matrix in shared memory: its columns, the step between rows, and the room that it takes.
  int width, pitch, elements;
  int period;
  /// Thread (segment, column) owns `run` rows.
  int segments, run;

  /// Tiles in a lane, tiles between two of them, and log2 of the carry tree's radix.
  unsigned chunks, strips;
  int radix_bits;

  /// For a dense input, the bytes that each tile fetches into L2, else 0; and how many tiles ahead.
  int values_prefetched, weights_prefetched, prefetch_distance;

  DeviceLoop<3> batches;
};

Plan make_plan(const ScanJob& job, int state_size);

}  // namespace ndops::scanning
