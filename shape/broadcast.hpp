// NumPy's broadcasting: shapes align at their last axes, and an extent of 1 stretches.
#pragma once

#include <ndops/shape_info.hpp>
#include <optional>

namespace ndops::detail {

/// The shape that both stretch to, if there is one.
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);

bool broadcasts_to(const Shape& from, const Shape& to);

/// `layout` stretched to `shape`, with zero strides. Throws if it cannot be.
ShapeInfo broadcast_layout(const ShapeInfo& layout, const Shape& shape);

}  // namespace ndops::detail
