// Ops that share their input's elements. NDArray has all but `windows` as members too.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct AxesOptions {
  /// The new order, or the axes to reverse or to drop. By default all.
  Axes axes{};
};
/// Reorders the axes.
/// The result is a view. With `axes` omitted, it reverses their order. NumPy's `transpose`.
NDArray permute(const NDArray& x, const AxesOptions& options = {}, const Call& call = {});
/// Reverses the elements along some axes.
/// The result is a view with the shape of `x`. NumPy's `flip`.
NDArray flip(const NDArray& x, const AxesOptions& options = {}, const Call& call = {});
/// Drops axes of extent 1.
/// The result is a view. NumPy's `squeeze`.
NDArray squeeze(const NDArray& x, const AxesOptions& options = {}, const Call& call = {});

struct ExpandDimsOptions {
  /// Their positions in the result.
  Required<Axes> axes{};
};
/// Adds axes of extent 1.
/// The result is a view, and `axes` are positions in it. NumPy's `expand_dims`.
NDArray expand_dims(const NDArray& x, const ExpandDimsOptions& options = {}, const Call& call = {});

struct ShapeOptions {
  /// The new shape.
  Required<Shape> shape{};
};
/// The same elements in C order with another shape: a view where the strides allow, else a copy.
/// One extent may be -1. NumPy's `reshape`.
NDArray reshape(const NDArray& x, const ShapeOptions& options = {}, const Call& call = {});
/// Stretches to a shape without copying.
/// The result is a view. NumPy's `broadcast_to`.
NDArray broadcast_to(const NDArray& x, const ShapeOptions& options = {}, const Call& call = {});

struct SliceOptions {
  /// The first position on each axis.
  Required<Dims> starts{};
  /// The position that each axis stops short of.
  Required<Dims> stops{};
  /// By default 1.
  std::optional<Dims> steps{};
  /// By default the leading ones.
  Axes axes{};
};
/// Python's start:stop:step on some axes.
/// The result is a view. NumPy's `x[start:stop:step]`.
NDArray slice(const NDArray& x, const SliceOptions& options = {}, const Call& call = {});

struct WindowsOptions {
  /// How many elements a window has.
  Required<std::int64_t> size{};
  /// The axis to slide along.
  std::int64_t axis = -1;
  /// How far each window is from the last.
  std::int64_t step = 1;
};
/// The full windows along an axis, each as a new last axis.
/// The result is a view, which no op will write if its windows overlap. NumPy's `sliding_window_view`.
NDArray windows(const NDArray& x, const WindowsOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
