// The layouts of views.
#pragma once

#include <ndops/axes.hpp>
#include <ndops/index.hpp>
#include <ndops/shape_info.hpp>
#include <optional>

namespace ndops::detail {

/// A layout whose first element is `shift` elements from that of the one it came from.
struct ShiftedLayout {
  ShapeInfo layout;
  std::int64_t shift = 0;
};

ShiftedLayout sliced(const ShapeInfo& layout, std::span<const Index> subscripts);
ShiftedLayout flipped(const ShapeInfo& layout, const Axes& axes);
ShiftedLayout diagonal_of(const ShapeInfo& layout, std::int64_t offset);

/// With all axes, reverses them.
ShapeInfo permuted(const ShapeInfo& layout, const Axes& axes);
ShapeInfo squeezed(const ShapeInfo& layout, const Axes& axes);
ShapeInfo expanded(const ShapeInfo& layout, const Axes& axes);

/// Where either part of each complex element lies, counted in parts.
ShapeInfo layout_of_parts(const ShapeInfo& layout);

/// A dense layout of the same shape, whose axes lie in memory in the same order.
ShapeInfo dense_like(const ShapeInfo& layout);

/// `shape` with its -1, if it has one, worked out. Throws unless it then holds as many elements as `layout`.
Shape resolve_reshape(const ShapeInfo& layout, const Shape& shape);
/// The same elements in the same C order, if strides can express that. `shape` is resolved.
std::optional<ShapeInfo> reshaped(const ShapeInfo& layout, const Shape& shape);

}  // namespace ndops::detail
