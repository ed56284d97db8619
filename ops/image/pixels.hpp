// The loop of the ops that work out each pixel from a patch of the same plane.
#pragma once

#include <ndops/launch.hpp>

#include "ops/element/arithmetic.hpp"
#include "ops/image/tuning.hpp"
#include "shape/loop.hpp"

namespace ndops::detail::imaging {

/// Visits every `step`th row of `out` in the order of its memory. The offsets are the pixel's in `out`, its plane's in
/// `x`, its row and its column.
inline Loop<4> loop_over_pixels(const ShapeInfo& out, const ShapeInfo& x, int step = 1) {
  Loop<4> loop;
  const int rank = out.rank();
  loop.add({out.extent(rank - 1), {out.stride(rank - 1), 0, 0, 1}});
  loop.add({ceil_div(out.extent(rank - 2), step), {step * out.stride(rank - 2), 0, step, 0}});
  for (int axis = rank - 3; axis >= 0; --axis) loop.add({out.extent(axis), {out.stride(axis), x.stride(axis), 0, 0}});
  return loop.in_memory_order(0);
}

}  // namespace ndops::detail::imaging
