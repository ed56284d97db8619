// The loop of the ops that work out each pixel from a patch of the same plane.
#pragma once

#include <ndops/launch.hpp>

#include "shape/loop.hpp"

namespace ndops::detail::imaging {

/// Visits `out` in the order of its memory. The offsets are the pixel's in `out`, its plane's in `x`, its row and its
/// column.
inline Loop<4> loop_over_pixels(const ShapeInfo& out, const ShapeInfo& x) {
  Loop<4> loop;
  const int rank = out.rank();
  loop.add({out.extent(rank - 1), {out.stride(rank - 1), 0, 0, 1}});
  loop.add({out.extent(rank - 2), {out.stride(rank - 2), 0, 1, 0}});
  for (int axis = rank - 3; axis >= 0; --axis) loop.add({out.extent(axis), {out.stride(axis), x.stride(axis), 0, 0}});
  return loop.in_memory_order(0);
}

}  // namespace ndops::detail::imaging
