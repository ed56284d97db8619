// The one argument of a fused kernel. NVRTC compiles this too.
//
// The positions form a matrix. Without a fold, a row of it is the loop's two fastest axes. With one, a row is a TAD if
// the fastest axis is reduced, and otherwise a column is. A block of `width` by `height` threads takes a tile of the
// matrix, a pack of adjacent positions for each thread, and steps on to further tiles along its TADs.
#pragma once

#include "ops/engine/cuda/divisor.cuh"

namespace ndops::detail::fusion {

inline constexpr int kThreads = 256;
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
  /// What it moves at the end of the fastest axis, besides its stride.
  std::int64_t jump;
  std::int64_t strides[kMaxAxes];
};

/// A kernel declares only the slots that it has, which come last so that it takes just the start of the host's plan.
template <int Slots>
struct Plan {
  std::int64_t rows, columns;
  int width, height;
  /// The positions in a pack: the kernel's own number, or 1 where such packs would cross the end of the second axis.
  int per_pack;
  bool folds_columns;
  /// The tiles that a block takes, and the blocks along a row.
  std::int64_t steps;
  Divisor blocks_across;

  /// What a mean divides by.
  double count;
  /// The distance between the totals of one part and the next, or 0 if TADs are whole.
  std::int64_t part_stride;
  /// Always 0, which the compiler cannot know.
  unsigned zero;

  ScalarSource scalars[kMaxScalars];
  void* outputs[kMaxOutputs];
  /// The axes along a row come first. There is at least one.
  int rank;
  Divisor extents[kMaxAxes];
  Slot slots[Slots];
};

}  // namespace ndops::detail::fusion
