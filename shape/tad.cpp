#include "shape/tad.hpp"

namespace ndops::detail {

AxisSet::AxisSet(const Axes& axes, int rank) {
  for (const std::int64_t axis : axes.resolve(rank)) bits_ |= 1U << axis;
}

Tads tads_of(const ShapeInfo& layout, AxisSet axes) {
  const auto part = [&](bool inside) {
    Shape shape;
    Dims strides;
    for (int axis = 0; axis < layout.rank(); ++axis) {
      if (axes.contains(axis) != inside) continue;
      shape.push_back(layout.extent(axis));
      strides.push_back(layout.stride(axis));
    }
    return ShapeInfo(shape, strides);
  };
  return {part(true), part(false)};
}

Shape reduced_shape(const Shape& shape, AxisSet axes, bool keep_dims) {
  Shape result;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!axes.contains(axis)) result.push_back(shape[axis]);
    else if (keep_dims) result.push_back(1);
  }
  return result;
}

}  // namespace ndops::detail
