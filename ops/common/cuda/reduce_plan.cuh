// How a reduction is shared among threads.
//
// One pass reduces one axis, the lane, whole or in pieces. If that leaves more than one State for a TAD, they go to
// scratch memory, and further passes reduce those.
#pragma once

#include "ops/common/cuda/box.cuh"
#include "ops/common/cuda/pack.cuh"
#include "ops/common/cuda/warp.cuh"
#include "ops/common/reduction.hpp"

namespace ndops::reducing {

inline constexpr int kThreads = 256;
/// Short lanes that one thread reduces.
inline constexpr int kLanesPerThread = 8;

enum Offset : std::uint8_t { kInput, kOutput, kPosition };

struct Lane {
  std::int64_t length, stride;
  /// The distance between its elements' positions in the TAD.
  std::int64_t pace;
};

/// A block is `groups` x `segments` x `columns` threads, columns fastest. Each (group, column) has a lane, whose
/// elements, or packs of them, its segments take in turn.
struct SharedLanes {
  Lane lane;
  bool packed;
  int columns, segments, groups;
  std::int64_t lanes, piece_length;
  Divisor blocks_per_piece;
  /// Whether States go to scratch, and how far apart those of a lane's pieces lie there.
  bool partial;
  std::int64_t piece_stride;
  DeviceLoop<3> starts;

  Grid grid() const {
    return {blocks_per_piece.value() * std::max<std::int64_t>(ceil_div(lane.length, piece_length), 1),
            round_up(columns * segments * groups, kWarp)};
  }
};

struct Pass {
  SharedLanes plan;
  /// For a partial pass: how many States it writes, and what is left to do with them.
  std::int64_t states;
  ReductionLoops rest;
};
Pass plan_pass(ReductionLoops loops, int element_size);

/// A block takes a box of lanes, `columns` of its threads lying along the box's first axis. A thread's lanes are
/// `step` apart along one of the two axes.
struct ShortLanes {
  Lane lane;
  BoxGrid grid;
  std::int64_t blocks;
  Offsets<2> strides[2];
  int columns, walked, step;
  DeviceLoop<2> batches;
};
bool has_many_short_lanes(const ReductionLoops& loops, int element_size);
ShortLanes plan_short_lanes(ReductionLoops loops);

/// Where results should go first: `job.out`, or if they would reach that scattered, scratch in the input's order.
Operand landing_place(Cuda on, const Reduction& job, const ReductionLoops& loops);

}  // namespace ndops::reducing
