#include "shape/broadcast.hpp"

#include "shape/fail.hpp"

namespace ndops::detail {

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  for (int i = 0, axis = result.size() - shorter.size(); i < shorter.size(); ++i, ++axis) {
    if (result[axis] == 1) result[axis] = shorter[i];
    else if (shorter[i] != 1 && shorter[i] != result[axis]) return std::nullopt;
  }
  return result;
}

bool broadcasts_to(const Shape& from, const Shape& to) { return broadcast_shapes(from, to) == to; }

ShapeInfo broadcast_layout(const ShapeInfo& layout, const Shape& shape) {
  if (layout.shape() == shape) return layout;
  if (!broadcasts_to(layout.shape(), shape)) {
    fail<ShapeError>("'shape' must be one that {} broadcasts to, got {}", layout.shape(), shape);
  }
  Dims strides = Dims::filled(shape.size(), 0);
  for (int i = 0, axis = shape.size() - layout.rank(); i < layout.rank(); ++i, ++axis) {
    if (layout.extent(i) != 1) strides[axis] = layout.stride(i);
  }
  return {shape, strides};
}

}  // namespace ndops::detail
