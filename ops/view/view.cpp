// Declares the views: their options, their checks and their typed calls.
#include <ndops/ops/view.hpp>

#include "ops/declare/declare.hpp"

namespace ndops {

using namespace detail;

namespace {

template <class Options>
Op<Options> view_op(const char* name, const char* doc, std::vector<Option<Options>> options,
                    NDArray (*view)(const NDArray&, const Options&)) {
  return Op<Options>({.name = name,
                      .doc = doc,
                      .inputs = {{"x", DTypeSet::all()}},
                      .outputs = {"view"},
                      .options = std::move(options),
                      .view = view});
}

const auto& permute_op() {
  static const auto kOp = view_op<AxesOptions>(
      "permute", "Reorders the axes.", {{"axes", &AxesOptions::axes, "The new order; by default the reverse."}},
      [](const NDArray& x, const AxesOptions& options) { return x.permute(options.axes); });
  return kOp;
}

const auto& flip_op() {
  static const auto kOp = view_op<AxesOptions>(
      "flip", "Reverses the elements along some axes.", {{"axes", &AxesOptions::axes, "The axes to reverse."}},
      [](const NDArray& x, const AxesOptions& options) { return x.flip(options.axes); });
  return kOp;
}

const auto& squeeze_op() {
  static const auto kOp = view_op<AxesOptions>(
      "squeeze", "Drops axes of extent 1.", {{"axes", &AxesOptions::axes, "The axes to drop; by default all such."}},
      [](const NDArray& x, const AxesOptions& options) { return x.squeeze(options.axes); });
  return kOp;
}

const auto& expand_dims_op() {
  static const auto kOp = view_op<ExpandDimsOptions>(
      "expand_dims", "Adds axes of extent 1.", {{"axes", &ExpandDimsOptions::axes, "Their positions in the result."}},
      [](const NDArray& x, const ExpandDimsOptions& options) { return x.expand_dims(*options.axes); });
  return kOp;
}

const auto& broadcast_to_op() {
  static const auto kOp = view_op<ShapeOptions>(
      "broadcast_to", "Stretches to a shape without copying.", {{"shape", &ShapeOptions::shape, "The new shape."}},
      [](const NDArray& x, const ShapeOptions& options) { return x.broadcast_to(*options.shape); });
  return kOp;
}

NDArray slice_by_lists(const NDArray& x, const SliceOptions& options) {
  const Dims& starts = *options.starts;
  const auto matching = [&](const char* name, const Dims& list) {
    if (list.size() != starts.size())
      fail<ArgumentError>("'{}' must be as long as 'starts' {}, got {}", name, starts, list);
    return list;
  };
  if (starts.size() > x.rank()) fail<ArgumentError>("'starts' must have at most {} entries, got {}", x.rank(), starts);
  const Dims stops = matching("stops", *options.stops);
  const Dims steps = matching("steps", options.steps.value_or(Dims::filled(starts.size(), 1)));
  const Dims axes = options.axes.resolve(x.rank());
  if (!options.axes.is_all()) matching("axes", options.axes.list());

  std::vector<Index> subscripts(x.rank(), all);
  for (int i = 0; i < starts.size(); ++i) {
    if (steps[i] == 0) fail<ArgumentError>("'steps' must not hold 0, got {}", steps);
    subscripts[axes[i]] = Range{starts[i], stops[i], steps[i]};
  }
  return x.slice(subscripts);
}

const auto& slice_op() {
  static const auto kOp =
      view_op<SliceOptions>("slice", "Python's start:stop:step on some axes.",
                            {{"starts", &SliceOptions::starts, "The first position on each axis."},
                             {"stops", &SliceOptions::stops, "The position that each axis stops short of."},
                             {"steps", &SliceOptions::steps, "By default 1."},
                             {"axes", &SliceOptions::axes, "The axes to slice; by default the leading ones."}},
                            slice_by_lists);
  return kOp;
}

NDArray slide_windows(const NDArray& x, const WindowsOptions& options) {
  const int axis = resolve_axis(options.axis, x.rank());
  const std::int64_t size = *options.size, extent = x.extent(axis);
  if (size < 1 || size > extent)
    fail<ArgumentError>("'size' must be from 1 to {}, the extent of axis {} of 'x', got {}", extent, axis, size);
  if (options.step < 1) fail<ArgumentError>("'step' must be 1 or more, got {}", options.step);
  const std::int64_t count = (extent - size) / options.step + 1, stride = x.strides()[axis];
  Shape shape = x.shape().with(axis, count);
  Dims strides = x.strides().with(axis, count > 1 ? stride * options.step : stride);
  shape.push_back(size);
  strides.push_back(stride);
  return {x.buffer(), {shape, strides}, x.dtype(), x.offset()};
}

const auto& windows_op() {
  static const auto kOp =
      view_op<WindowsOptions>("windows", "The full windows along an axis, each as a new last axis.",
                              {{"size", &WindowsOptions::size, "How many elements a window has."},
                               {"axis", &WindowsOptions::axis, "The axis to slide along."},
                               {"step", &WindowsOptions::step, "How far each window is from the last."}},
                              slide_windows);
  return kOp;
}

const auto& reshape_op() {
  static const Op<ShapeOptions> kOp(
      {.name = "reshape",
       .doc = "The same elements in C order with another shape: a view where the strides allow, else a copy.",
       .inputs = {{"x", DTypeSet::all()}},
       .outputs = {"result"},
       .options = {{"shape", &ShapeOptions::shape, "The new shape. One extent may be -1."}},
       .compose = [](std::span<const NDArray> in, const ShapeOptions& options, const Context& context) {
         return Arrays{in[0].reshape(*options.shape, context)};
       }});
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::view_ops() {
  return {permute_op(),      flip_op(),  squeeze_op(), expand_dims_op(),
          broadcast_to_op(), slice_op(), windows_op(), reshape_op()};
}

NDArray permute(const NDArray& x, const AxesOptions& options, const Call& call) {
  return only(permute_op()({x}, options, call));
}
NDArray flip(const NDArray& x, const AxesOptions& options, const Call& call) {
  return only(flip_op()({x}, options, call));
}
NDArray squeeze(const NDArray& x, const AxesOptions& options, const Call& call) {
  return only(squeeze_op()({x}, options, call));
}
NDArray expand_dims(const NDArray& x, const ExpandDimsOptions& options, const Call& call) {
  return only(expand_dims_op()({x}, options, call));
}
NDArray reshape(const NDArray& x, const ShapeOptions& options, const Call& call) {
  return only(reshape_op()({x}, options, call));
}
NDArray broadcast_to(const NDArray& x, const ShapeOptions& options, const Call& call) {
  return only(broadcast_to_op()({x}, options, call));
}
NDArray slice(const NDArray& x, const SliceOptions& options, const Call& call) {
  return only(slice_op()({x}, options, call));
}
NDArray windows(const NDArray& x, const WindowsOptions& options, const Call& call) {
  return only(windows_op()({x}, options, call));
}

}  // namespace ndops
