// How a reduction is shared among threads.
//
// One pass reduces the slices along one axis, whole or in pieces. If that leaves more than one State for a TAD, they go
// to scratch memory, and further passes reduce those.
#pragma once

#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/tile.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/engine/reduction.hpp"
#include "ops/engine/tuning.hpp"

namespace ndops::detail::reducing {

enum Offset : std::uint8_t { kInput, kOutput, kPosition };

struct Slice {
  std::int64_t length, stride;
  /// The distance between its elements' positions in the TAD.
  std::int64_t index_stride;
};

/// A block is `groups` x `parts` x `columns` threads, columns fastest. Each (group, column) has a slice, whose
/// elements, or packs of them, are dealt out to its parts.
struct SharedSlices {
  Slice slice;
  bool packed;
  int columns, parts, groups;
  std::int64_t slices, piece_length;
  Divisor blocks_per_piece;
  /// Whether States go to scratch, and how far apart those of a slice's pieces lie there.
  bool partial;
  std::int64_t piece_stride;
  DeviceLoop<3> starts;
  /// The short, packed slices that start between these offsets have a pack of the same array on either side.
  std::int64_t first_covered, end_covered;

  Grid grid() const {
    return {blocks_per_piece.value() * std::max<std::int64_t>(ceil_div(slice.length, piece_length), 1),
            round_up(columns * parts * groups, kWarp)};
  }
};

struct Pass {
  SharedSlices plan;
  /// For a partial pass: how many States it writes, and what is left to do with them.
  std::int64_t states;
  ReductionLoops rest;
};
Pass plan_pass(ReductionLoops loops, int element_size);

/// A block takes a tile of slices, `columns` of its threads lying along the tile's first axis. A thread's slices are
/// `step` apart along one of the two axes.
struct ShortSlices {
  Slice slice;
  TileGrid grid;
  std::int64_t blocks;
  Offsets<2> strides[2];
  int columns, looped, step;
  DeviceLoop<2> batches;
};
bool has_many_short_slices(const ReductionLoops& loops, int element_size);
ShortSlices plan_short_slices(ReductionLoops loops);

/// If the results would reach `job.out` scattered, a copy of it in the input's order, to which they should go first.
std::optional<ArrayInfo> staging_output(const Reduction& job, const ReductionLoops& loops);

}  // namespace ndops::detail::reducing
