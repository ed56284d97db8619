// The one argument of a fused kernel. NVRTC compiles this too.
//
// The positions form a matrix. Without a fold, a row of it is the loop's fastest axis, or two if that is short. With
// one, a row is a TAD if those are long and the fastest axis is reduced, and otherwise a column is. A block of `width`
// by `height` threads takes a tile of the matrix, a pack of positions for each thread, and steps on to further tiles.
#pragma once

#include "ops/engine/cuda/divisor32.cuh"
#include "ops/fusion/cuda/form.hpp"

namespace ndops::detail::fusion {

inline constexpr int kThreads = 256, kWarp = 32;
/// These repeat the host's limits, whose headers NVRTC cannot read. launch.cu checks that they agree.
inline constexpr int kMaxAxes = 16, kMaxScalars = 24, kMaxOutputs = 12;
inline constexpr int kMappedSlot = 0, kFoldedSlot = 1, kFirstArraySlot = 2;

/// In device memory, or without `data` passed by value.
struct ScalarSource {
  const void* data;
  std::uint64_t bits;
};

struct Slot {
  /// Null for the outputs' slots.
  const void* data;
  /// What it moves from one position of a pack to the next, and what more where the fastest axis ends.
  int pack_stride, jump;
  /// What it moves in one of a block's steps, if those are even.
  std::int64_t tile_stride;
  std::int64_t strides[kMaxAxes];
};

struct Distance {
  std::int64_t rows, columns;
};

/// A kernel declares only the slots that it has, which come last so that it takes just the start of the host's plan.
template <int Slots>
struct Plan {
  std::int64_t rows, columns;
  int width, log2_width, height;
  /// The positions in a pack: the kernel's own number, or 1 where its distances would not be as a Slot gives them.
  int per_pack;
  /// The columns between a pack's positions, which is 1 unless a warp's packs are striped; and `per_pack` times that.
  int spacing, reach;
  /// The extent of the fastest axis, cut to fit an int.
  int period;
  Divided<int> spacing_in_periods;
  /// The tiles that a block takes.
  int steps;
  /// The rows from one tile of a block to its next if it folds columns, and else the columns.
  int step;
  /// From one block to the next.
  Distance block;
  Divisor32 blocks_across;

  /// What a mean divides by.
  double count;
  /// The distance between the totals of one part and the next, or 0 if TADs are whole.
  std::int64_t part_stride;
  /// Always 0, which the compiler cannot know.
  unsigned zero;

  ScalarSource scalars[kMaxScalars];
  void* outputs[kMaxOutputs];
  /// The axes along a row come first. There is at least one. The form says which of these two arrays is set.
  int rank;
  Divisor extents[kMaxAxes];
  Divisor32 narrow_extents[kMaxAxes];
  Slot slots[Slots];
};

}  // namespace ndops::detail::fusion
