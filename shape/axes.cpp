#include <algorithm>
#include <ndops/axes.hpp>

#include "shape/fail.hpp"

namespace ndops {

using namespace detail;

int resolve_axis(std::int64_t axis, int rank, const char* argument) {
  if (rank == 0) fail<AxisError>("'{}' must be an axis of the array, which has rank 0, got {}", argument, axis);
  if (axis < -rank || axis >= rank) {
    fail<AxisError>("'{}' must be from {} to {} for rank {}, got {}", argument, -rank, rank - 1, rank, axis);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims Axes::resolve(int rank) const {
  Dims axes;
  for (int axis = 0; all_ && axis < rank; ++axis) axes.push_back(axis);
  for (const std::int64_t given : list_) {
    const int axis = resolve_axis(given, rank, "axes");
    if (std::ranges::count(axes, axis) != 0) fail<AxisError>("'axes' must not repeat axis {}, got {}", axis, list_);
    axes.push_back(axis);
  }
  return axes;
}

}  // namespace ndops
