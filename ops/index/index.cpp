// Declares the gathers and scatters: their options, their checks and their typed calls.
#include <ndops/ops/index.hpp>

#include "ops/declare/declare.hpp"
#include "ops/declare/numbers.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/parts.hpp"
#include "ops/engine/staging.hpp"
#include "ops/index/helpers.hpp"
#include "ops/search/helpers.hpp"
#include "shape/broadcast.hpp"
#include "shape/views.hpp"

namespace ndops {

using namespace detail;

namespace {

InputInfo indices_input() { return {"indices", DTypeSet::integers()}; }

template <class Options>
Option<Options> axis_option() {
  return {"axis", &Options::axis, "The axis that the indices run along."};
}

Shape taken_shape(const Inference& op, std::int64_t given_axis) {
  const Shape& x = op.input(0).shape();
  const int axis = resolve_axis(given_axis, x.size());
  check_can_index(op.input(1), x[axis]);
  return spliced(x, axis, op.input(1).shape());
}

Shape shape_along_axis(const Inference& op, const TakeAlongAxisOptions& options) {
  const Shape &x = op.input(0).shape(), &indices = op.input(1).shape();
  const int axis = resolve_axis(options.axis, x.size());
  const auto shape = indices.size() == x.size() ? broadcast_shapes(x.with(axis, indices[axis]), indices) : std::nullopt;
  if (!shape)
    fail<ShapeError>("'indices' must have the rank of 'x' {}, and broadcast with its other axes, got {}", x, indices);
  if (ShapeInfo(*shape).size() > 0) check_can_index(op.input(1), x[axis]);
  return *shape;
}

void infer_update(Inference& op, const Shape& places) {
  const ArrayInfo &x = op.input(0), &values = op.input(2);
  if (!broadcasts_to(values.shape(), places))
    fail<ShapeError>("'values' must broadcast to {}, got {}", places, values.shape());
  if (kind_of(values.dtype) > kind_of(x.dtype)) {
    fail<DTypeError>("'values' must be of no higher kind than the {} of 'x', got {}", x.dtype, values.dtype);
  }
  op.cast_input(2, x.dtype);
  op.add_output(x.dtype, x.shape());
}

void infer_take(Inference& op, const TakeOptions& options) {
  const ArrayInfo& x = op.input(0);
  if (!options.fill) return op.add_output(x.dtype, taken_shape(op, options.axis));
  check_can_hold("fill", *options.fill, x.dtype);
  op.add_output(x.dtype, spliced(x.shape(), resolve_axis(options.axis, x.rank()), op.input(1).shape()));
}

const auto& take_op() {
  static const auto kOp = kernel_op<TakeOptions>(
      {.name = "take",
       .synonyms = {"gather"},
       .doc = "The slices of x at the indices, whose shape replaces the axis.",
       .inputs = {{"x", kRealOrComplex}, indices_input()},
       .outputs = {"result"},
       .options = {axis_option<TakeOptions>(),
                   {"fill", &TakeOptions::fill, "What a negative index gives. Without it, one counts from the end."}},
       .infer = infer_take},
      [](auto launch, const TakeOptions& options) {
        const Operand &x = launch->input(0), &out = launch->output(0);
        for_each_word(x.dtype, [&](Word word) {
          const Indexed from = taken(launch, word(x), resolve_axis(options.axis, x.rank()), launch->input(1),
                                     out.shape(), options.fill ? Negatives::are_skipped : Negatives::count_from_end);
          if (options.fill)
            helpers::gather_or_fill(launch, word(out), from, word(helpers::bits_of(*options.fill, out.dtype)));
          else helpers::gather(launch, word(out), from);
        });
      });
  return kOp;
}

const auto& scatter_add_op() {
  static const auto kOp = kernel_op<ScatterAddOptions>(
      {.name = "scatter_add",
       .doc = "x with the values added to the slices that take would read. Repeatable.",
       .inputs = {{"x"}, indices_input(), {"values"}},
       .outputs = {"result"},
       .options = {axis_option<ScatterAddOptions>()},
       .in_place = InPlace::matching_input,
       .infer = [](Inference& op,
                   const ScatterAddOptions& options) { infer_update(op, taken_shape(op, options.axis)); }},
      [](auto launch, const ScatterAddOptions& options) {
        const Operand &x = launch->input(0), &indices = launch->input(1), &values = launch->input(2);
        const int axis = resolve_axis(options.axis, x.rank());
        helpers::scatter_add(launch, launch->output(0), x, axis, indices,
                             values.view(broadcast_layout(values.layout, spliced(x.shape(), axis, indices.shape()))),
                             Negatives::count_from_end);
      });
  return kOp;
}

/// A put along the axis, with the indices' axes joined into one.
template <class Backend>
void run_put(Backend launch, const PutOptions& options) {
  const Operand &x = launch->input(0), &given = launch->input(1), &values = launch->input(2);
  const int axis = resolve_axis(options.axis, x.rank());
  const Operand indices = with_shape(launch, given, {given.size()});
  const Shape places = x.shape().with(axis, indices.size());
  const Operand spread = values.view(broadcast_layout(values.layout, spliced(x.shape(), axis, given.shape())));
  helpers::put(launch, {launch->output(0),
                        x,
                        axis,
                        places,
                        indices_of_taken(indices.layout, axis, places),
                        {launch, indices, x.layout.extent(axis)},
                        values.size() == 1 ? values.view({}) : with_shape(launch, spread, places)});
}

const auto& put_op() {
  static const auto kOp = kernel_op<PutOptions>(
      {.name = "put",
       .doc = "x with the values at the slices that take would read. Of duplicates, the last wins.",
       .inputs = {{"x"}, indices_input(), {"values"}},
       .outputs = {"result"},
       .options = {axis_option<PutOptions>()},
       .in_place = InPlace::matching_input,
       .infer = [](Inference& op, const PutOptions& options) { infer_update(op, taken_shape(op, options.axis)); }},
      [](auto launch, const PutOptions& options) { run_put(launch, options); });
  return kOp;
}

const auto& take_along_axis_op() {
  using Options = TakeAlongAxisOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "take_along_axis",
       .doc = "Each row of x at the positions in the matching row of the indices.",
       .inputs = {{"x"}, indices_input()},
       .outputs = {"result"},
       .options = {axis_option<Options>()},
       .infer = [](Inference& op,
                   const Options& options) { op.add_output(op.input(0).dtype, shape_along_axis(op, options)); }},
      [](auto launch, const Options& options) {
        const Operand &x = launch->input(0), &indices = launch->input(1), &out = launch->output(0);
        const int axis = resolve_axis(options.axis, x.rank());
        helpers::gather(launch, out, taken_along(launch, x, axis, indices, out.shape()));
      });
  return kOp;
}

const auto& put_along_axis_op() {
  using Options = PutAlongAxisOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "put_along_axis",
       .doc = "x with the values at the places that take_along_axis would read. Of duplicates, the last wins.",
       .inputs = {{"x"}, indices_input(), {"values"}},
       .outputs = {"result"},
       .options = {axis_option<Options>()},
       .in_place = InPlace::matching_input,
       .infer = [](Inference& op, const Options& options) { infer_update(op, shape_along_axis(op, options)); }},
      [](auto launch, const Options& options) {
        const Operand &x = launch->input(0), &given = launch->input(1);
        const int axis = resolve_axis(options.axis, x.rank());
        const Shape places = broadcast_shapes(x.shape().with(axis, 1), given.shape()).value_or(Shape());
        helpers::put(launch, {launch->output(0),
                              x,
                              axis,
                              places,
                              given.layout,
                              {launch, given, x.layout.extent(axis)},
                              launch->input(2)});
      });
  return kOp;
}

void infer_one_hot(Inference& op, const OneHotOptions& options) {
  if (*options.depth < 0) fail<ArgumentError>("'depth' must be 0 or more, got {}", *options.depth);
  check_can_index(op.input(0), *options.depth);
  Shape shape = op.input(0).shape();
  shape.push_back(*options.depth);
  op.add_output(options.dtype, shape);
}

const auto& one_hot_op() {
  static const auto kOp = kernel_op<OneHotOptions>(
      {.name = "one_hot",
       .synonyms = {"onehot"},
       .doc = "A new last axis, with 1 at each index and 0 elsewhere.",
       .inputs = {indices_input()},
       .outputs = {"result"},
       .options = {{"depth", &OneHotOptions::depth, "The new axis's extent."},
                   {"dtype", &OneHotOptions::dtype, "The result's dtype."}},
       .infer = infer_one_hot},
      [](auto launch, const OneHotOptions& options) {
        const Operand &given = launch->input(0), &out = launch->output(0);
        const ShapeInfo places = expanded(given.layout, -1);
        const Indices indices(launch, given, *options.depth);
        std::uint64_t one = helpers::bits_of(1, out.dtype);
        helpers::fill_bits(launch, out, 0);
        helpers::put(launch, {out, out, given.rank(), places.shape(), places, indices, {{out.dtype, {}}, &one, true}});
      });
  return kOp;
}

void infer_boolean_mask(Inference& op, NoOptions /*options*/) {
  const ArrayInfo &x = op.input(0), &mask = op.input(1);
  if (mask.rank() > x.rank() || !std::equal(mask.shape().begin(), mask.shape().end(), x.shape().begin())) {
    fail<ShapeError>("'mask' must have the leading axes of 'x' {}, got {}", x.shape(), mask.shape());
  }
  op.accept_any_bool_byte(1);
  op.add_unsized_output(x.dtype);
}

template <class Backend>
void run_boolean_mask(Backend launch) {
  const Operand &x = launch->input(0), &mask = launch->input(1);
  Shape slice;
  for (int axis = mask.rank(); axis < x.rank(); ++axis) slice.push_back(x.shape()[axis]);
  helpers::compress(launch, {with_shape(launch, x, {mask.size(), ShapeInfo(slice).size()}), mask, slice});
}

const auto& boolean_mask_op() {
  static const auto kOp = kernel_op<NoOptions>(
      {.name = "boolean_mask",
       .doc = "The slices of x where the mask, which has its leading axes, is true. Waits for the GPU to count them.",
       .inputs = {{"x"}, {"mask", {DType::boolean}}},
       .outputs = {"result"},
       .infer = infer_boolean_mask,
       .waits = true},
      [](auto launch, NoOptions /*options*/) { run_boolean_mask(launch); });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::index_ops() {
  return {take_op(),           scatter_add_op(), put_op(),         take_along_axis_op(),
          put_along_axis_op(), one_hot_op(),     boolean_mask_op()};
}

NDArray take(const NDArray& x, Argument indices, const TakeOptions& options, const Call& call) {
  return only(take_op()({x, indices}, options, call));
}
NDArray scatter_add(const NDArray& x, Argument indices, Argument values, const ScatterAddOptions& options,
                    const Call& call) {
  return only(scatter_add_op()({x, indices, values}, options, call));
}
NDArray put(const NDArray& x, Argument indices, Argument values, const PutOptions& options, const Call& call) {
  return only(put_op()({x, indices, values}, options, call));
}
NDArray take_along_axis(const NDArray& x, const NDArray& indices, const TakeAlongAxisOptions& options,
                        const Call& call) {
  return only(take_along_axis_op()({x, indices}, options, call));
}
NDArray put_along_axis(const NDArray& x, const NDArray& indices, Argument values, const PutAlongAxisOptions& options,
                       const Call& call) {
  return only(put_along_axis_op()({x, indices, values}, options, call));
}
NDArray boolean_mask(const NDArray& x, const NDArray& mask, NoOptions options, const Call& call) {
  return only(boolean_mask_op()({x, mask}, options, call));
}
NDArray one_hot(Argument indices, const OneHotOptions& options, const Call& call) {
  return only(one_hot_op()({indices}, options, call));
}

}  // namespace ndops
