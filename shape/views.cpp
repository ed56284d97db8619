#include "shape/views.hpp"

#include <algorithm>

#include "shape/fail.hpp"
#include "shape/loop.hpp"
#include "shape/tad.hpp"

namespace ndops::detail {
namespace {

struct Run {
  std::int64_t first, count, step;
};

Run clamped(const Range& range, std::int64_t extent) {
  if (range.step == 0) fail<ArgumentError>("the step of a slice must not be 0");
  const bool forward = range.step > 0;
  const std::int64_t low = forward ? 0 : -1;
  const std::int64_t high = low + extent;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t omitted) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, low, high) : omitted;
  };
  const std::int64_t first = bound(range.start, forward ? low : high);
  const std::int64_t distance = bound(range.stop, forward ? high : low) - first;
  if (forward ? distance <= 0 : distance >= 0) return {0, 0, 1};
  const std::int64_t count = (distance + (forward ? -1 : 1)) / range.step + 1;
  return {first, count, count > 1 ? range.step : 1};
}

class LayoutBuilder {
 public:
  void add(std::int64_t extent, std::int64_t stride) {
    shape_.push_back(extent);
    strides_.push_back(stride);
  }
  void keep(const ShapeInfo& layout, int axis) { add(layout.extent(axis), layout.stride(axis)); }

  ShapeInfo layout() const { return {shape_, strides_}; }
  /// An empty view stays at its source's first element, so that its address is always valid.
  ShiftedLayout shifted(std::int64_t shift) const {
    const ShapeInfo result = layout();
    return {result, result.size() == 0 ? 0 : shift};
  }

 private:
  Shape shape_;
  Dims strides_;
};

/// How many axes the subscripts leave to the ellipsis, or to the end.
int axes_left_over(const ShapeInfo& layout, std::span<const Index> subscripts) {
  const auto count = [&](Index::Kind kind) { return std::ranges::count(subscripts, kind, &Index::kind); };
  const auto used = count(Index::Kind::position) + count(Index::Kind::range);
  if (count(Index::Kind::ellipsis) > 1) fail<IndexError>("a slice can have only one ellipsis");
  if (used > layout.rank()) {
    fail<IndexError>("a slice of {} takes at most {} subscripts, got {}", layout.shape(), layout.rank(), used);
  }
  return layout.rank() - static_cast<int>(used);
}

}  // namespace

ShiftedLayout sliced(const ShapeInfo& layout, std::span<const Index> subscripts) {
  const int left_over = axes_left_over(layout, subscripts);
  LayoutBuilder view;
  std::int64_t shift = 0;
  int axis = 0;
  for (const Index& subscript : subscripts) {
    if (subscript.kind == Index::Kind::new_axis) {
      view.add(1, 0);
    } else if (subscript.kind == Index::Kind::ellipsis) {
      for (int i = 0; i < left_over; ++i) view.keep(layout, axis++);
    } else if (subscript.kind == Index::Kind::range) {
      const Run run = clamped(subscript.range, layout.extent(axis));
      view.add(run.count, run.step * layout.stride(axis));
      shift += run.first * layout.stride(axis++);
    } else {
      const std::int64_t position = subscript.range.start.value_or(0);
      const std::int64_t extent = layout.extent(axis);
      if (position < -extent || position >= extent) {
        fail<IndexError>("the subscript of axis {} must lie within its extent {}, got {}", axis, extent, position);
      }
      shift += (position < 0 ? position + extent : position) * layout.stride(axis++);
    }
  }
  while (axis < layout.rank()) view.keep(layout, axis++);
  return view.shifted(shift);
}

ShiftedLayout flipped(const ShapeInfo& layout, const Axes& axes) {
  const AxisSet chosen(axes, layout.rank());
  LayoutBuilder view;
  std::int64_t shift = 0;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    view.add(layout.extent(axis), chosen.contains(axis) ? -layout.stride(axis) : layout.stride(axis));
    if (chosen.contains(axis)) shift += (layout.extent(axis) - 1) * layout.stride(axis);
  }
  return view.shifted(shift);
}

ShiftedLayout diagonal_of(const ShapeInfo& layout, std::int64_t offset) {
  if (layout.rank() < 2) fail<ShapeError>("a diagonal needs an array of rank 2 or more, got {}", layout.shape());
  const int row = layout.rank() - 2;
  const int column = row + 1;
  offset = std::clamp(offset, -layout.extent(row), layout.extent(column));
  const std::int64_t first_row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t first_column = std::max<std::int64_t>(offset, 0);
  const std::int64_t length = std::min(layout.extent(row) - first_row, layout.extent(column) - first_column);
  LayoutBuilder view;
  for (int axis = 0; axis < row; ++axis) view.keep(layout, axis);
  view.add(length, length > 1 ? layout.stride(row) + layout.stride(column) : 1);
  return view.shifted(first_row * layout.stride(row) + first_column * layout.stride(column));
}

ShapeInfo permuted(const ShapeInfo& layout, const Axes& axes) {
  Dims order = axes.resolve(layout.rank());
  if (order.size() != layout.rank()) {
    fail<AxisError>("'axes' must name each of the {} axes of {}, got {}", layout.rank(), layout.shape(), axes.list());
  }
  if (axes.is_all()) std::ranges::reverse(order);
  LayoutBuilder view;
  for (const std::int64_t axis : order) view.keep(layout, static_cast<int>(axis));
  return view.layout();
}

ShapeInfo squeezed(const ShapeInfo& layout, const Axes& axes) {
  const AxisSet chosen(axes, layout.rank());
  LayoutBuilder view;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (chosen.contains(axis) && layout.extent(axis) == 1) continue;
    if (chosen.contains(axis) && !axes.is_all()) {
      fail<ShapeError>("'axes' must have extent 1, got axis {} of {}", axis, layout.shape());
    }
    view.keep(layout, axis);
  }
  return view.layout();
}

ShapeInfo expanded(const ShapeInfo& layout, const Axes& axes) {
  if (axes.is_all()) fail<AxisError>("'axes' must list the positions of the new axes, got all");
  const int rank = layout.rank() + axes.list().size();
  const AxisSet added(axes, rank);
  LayoutBuilder view;
  for (int axis = 0, source = 0; axis < rank; ++axis) {
    if (added.contains(axis)) view.add(1, 0);
    else view.keep(layout, source++);
  }
  return view.layout();
}

ShapeInfo layout_of_parts(const ShapeInfo& layout) {
  Dims strides = layout.strides();
  for (int axis = 0; axis < layout.rank(); ++axis)
    strides[axis] = layout.extent(axis) > 1 && layout.size() > 0 ? 2 * strides[axis] : 0;
  return {layout.shape(), strides};
}

ShapeInfo dense_like(const ShapeInfo& layout) {
  Dims axes = Axes::all().resolve(layout.rank());
  std::ranges::sort(axes, {}, [&](int axis) { return std::pair(Loop<1>::stride_order(layout.stride(axis)), -axis); });
  Dims strides = layout.strides();
  std::int64_t stride = 1;
  for (const std::int64_t axis : axes) {
    strides[static_cast<int>(axis)] = stride;
    stride *= layout.extent(static_cast<int>(axis));
  }
  return {layout.shape(), strides};
}

Shape resolve_reshape(const ShapeInfo& layout, const Shape& shape) {
  if (std::ranges::count(shape, -1) > 1) fail<ShapeError>("'shape' can have only one -1, got {}", shape);
  Shape resolved = shape;
  const int unknown = static_cast<int>(std::ranges::find(shape, -1) - shape.begin());
  if (unknown < shape.size()) {
    const std::int64_t known = ShapeInfo(shape.without(unknown)).size();
    if (known == 0) fail<ShapeError>("the -1 in 'shape' is ambiguous beside an extent of 0, got {}", shape);
    resolved[unknown] = layout.size() / known;
  }
  if (ShapeInfo(resolved).size() != layout.size()) {
    fail<ShapeError>("'shape' must hold the {} elements of {}, got {}", layout.size(), layout.shape(), shape);
  }
  return resolved;
}

std::optional<ShapeInfo> reshaped(const ShapeInfo& layout, const Shape& shape) {
  if (layout.is_dense()) return ShapeInfo(shape);
  // Each evenly spaced run of the source must divide exactly among some of the new axes.
  const Loop<1> runs = loop_over(layout).merged();
  Dims strides = Dims::filled(shape.size(), 0);
  int axis = shape.size() - 1;
  for (const LoopAxis<1>& run : runs) {
    for (std::int64_t covered = 1; covered != run.extent; covered *= shape[axis--]) {
      if (covered > run.extent) return std::nullopt;
      strides[axis] = run.strides[0] * covered;
    }
  }
  return ShapeInfo(shape, strides);
}

}  // namespace ndops::detail
