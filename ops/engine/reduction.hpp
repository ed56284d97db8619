// What the CPU's and the GPU's reduction engines share.
//
// A reducer has a Value, a Partial and a State. From `start()` it `add`s Values, numbered upwards below 2^16, to a
// Partial, and `finish`es that to a State, given the position in the TAD of number 0 and the distance between numbers.
// States `combine` in any order, with `identity()` as their neutral element, and `store` writes the last of them. Those
// three come from a base class, `Merger`, which reducers of different Values can share.
#pragma once

#include <ndops/launch.hpp>

#include "shape/loop.hpp"
#include "shape/tad.hpp"

namespace ndops::detail {

struct Reduction {
  /// One result for each TAD, without the TAD's axes.
  Operand out;
  const Operand& in;
  AxisSet axes;

  /// `result` may have kept the TAD's axes as extents of 1.
  Reduction(const Operand& result, const Operand& input, AxisSet tad_axes)
      : out(result.rank() == input.rank() ? result.view(tads_of(result.layout, tad_axes).starts) : result),
        in(input),
        axes(tad_axes) {}
};

/// Both in the input's memory order.
struct ReductionLoops {
  /// Over the TADs, with strides in the input and the output.
  Loop<2> kept;
  /// Within one, with strides in the input and in the C-order position, or 0 if that is not wanted.
  Loop<2> reduced;
};

inline ReductionLoops loops_of(const Reduction& job, bool with_positions) {
  const auto [tad, starts] = tads_of(job.in.layout, job.axes);
  return {loop_over(starts, job.out.layout).in_memory_order(0),
          loop_over(tad, with_positions ? ShapeInfo(tad.shape()) : ShapeInfo()).in_memory_order(0)};
}

}  // namespace ndops::detail
