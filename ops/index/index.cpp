// Declares the gathers and scatters: their options, their checks and their typed calls.
#include <ndops/ops/index.hpp>
#include <ndops/ops/search.hpp>

#include "ops/declare/declare.hpp"
#include "ops/declare/numbers.hpp"
#include "ops/engine/copy.hpp"
#include "ops/index/helpers.hpp"
#include "shape/broadcast.hpp"

namespace ndops {

using namespace detail;

namespace {

InputInfo indices_input() { return {"indices", DTypeSet::integers()}; }

template <class Options>
Option<Options> axis_option() {
  return {"axis", &Options::axis, "The axis that the indices run along."};
}

/// `dims` with the entry at `axis` replaced by all of `inserted`.
Dims spliced(const Dims& dims, int axis, const Dims& inserted) {
  Dims result;
  for (int i = 0; i < dims.size(); ++i) {
    for (const std::int64_t entry : i == axis ? inserted : Dims{dims[i]}) result.push_back(entry);
  }
  return result;
}

Shape taken_shape(const Inference& op, const TakeOptions& options) {
  const Shape& x = op.input(0).shape();
  const int axis = resolve_axis(options.axis, x.size());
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

/// `array` reached along an axis at the places of `shape`.
Indexed along_axis(const Operand& array, int axis, const Shape& shape, const Operand& layout_of,
                   const Indices& indices) {
  const ShapeInfo starts(array.shape().with(axis, 1), array.layout.strides());
  return {array.view(broadcast_layout(starts, shape)), array.layout.stride(axis), layout_of.layout, indices};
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

const auto& take_op() {
  static const auto kOp = kernel_op<TakeOptions>(
      {.name = "take",
       .synonyms = {"gather"},
       .doc = "The slices of x at the indices, whose shape replaces the axis.",
       .inputs = {{"x"}, indices_input()},
       .outputs = {"result"},
       .options = {axis_option<TakeOptions>()},
       .infer = [](Inference& op,
                   const TakeOptions& options) { op.add_output(op.input(0).dtype, taken_shape(op, options)); }},
      [](auto launch, const TakeOptions& options) {
        const Operand &x = launch->input(0), &indices = launch->input(1), &out = launch->output(0);
        const int axis = resolve_axis(options.axis, x.rank());
        const ShapeInfo starts(out.shape(), spliced(x.layout.strides(), axis, Dims::filled(indices.rank(), 0)));
        const ShapeInfo index_layout(out.shape(), spliced(Dims::filled(x.rank(), 0), axis, indices.layout.strides()));
        helpers::gather(
            launch, out,
            {x.view(starts), x.layout.stride(axis), index_layout, {launch, indices, x.layout.extent(axis)}});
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
       .infer = [](Inference& op, const ScatterAddOptions& options) { infer_update(op, taken_shape(op, options)); }},
      [](auto launch, const ScatterAddOptions& options) {
        const Operand &x = launch->input(0), &indices = launch->input(1), &values = launch->input(2);
        const int axis = resolve_axis(options.axis, x.rank());
        helpers::scatter_add(launch, launch->output(0), x, axis, indices,
                             values.view(broadcast_layout(values.layout, spliced(x.shape(), axis, indices.shape()))));
      });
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
        helpers::gather(launch, out,
                        along_axis(x, axis, out.shape(), indices, {launch, indices, x.layout.extent(axis)}));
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
      []<class Backend>(Backend launch, const Options& options) {
        const Operand &x = launch->input(0), &given = launch->input(1), &out = launch->output(0);
        const int axis = resolve_axis(options.axis, x.rank());
        const Shape places = broadcast_shapes(x.shape().with(axis, 1), given.shape()).value_or(Shape());
        const Indices indices(launch, given, x.layout.extent(axis));
        std::optional<Indexed> winners;
        if (!std::same_as<Backend, Cpu> &&
            launch->input(2).size() > 1) {  // it cannot matter which of equal values wins
          const Operand scratch = launch->scratch(DType::uint64, x.shape());
          helpers::fill_bits(launch, scratch, 0);
          winners = along_axis(scratch, axis, places, given, indices);
        }
        if (out.data != x.data) helpers::copy(launch, out, x);
        helpers::put(launch, along_axis(out, axis, places, given, indices), launch->input(2),
                     winners ? &*winners : nullptr);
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
        const Indexed places{out.view({given.shape(), out.layout.strides().without(given.rank())}),
                             out.layout.stride(given.rank()),
                             given.layout,
                             {launch, given, *options.depth}};
        std::uint64_t one = helpers::bits_of(1, out.dtype);
        helpers::fill_bits(launch, out, 0);
        helpers::put(launch, places, {{out.dtype, {}}, &one, true}, nullptr);
      });
  return kOp;
}

Arrays compose_boolean_mask(std::span<const NDArray> inputs, NoOptions /*options*/, const Context& context) {
  const NDArray &x = inputs[0], &mask = inputs[1];
  if (mask.rank() > x.rank() || !std::equal(mask.shape().begin(), mask.shape().end(), x.shape().begin())) {
    fail<ShapeError>("'mask' must have the leading axes of 'x' {}, got {}", x.shape(), mask.shape());
  }
  Shape rows{mask.size()};
  for (int axis = mask.rank(); axis < x.rank(); ++axis) rows.push_back(x.shape()[axis]);
  const Call call{.context = context};
  return {take(x.reshape(rows, context), nonzero(mask.reshape({mask.size()}, context), {}, call).squeeze(1), {}, call)};
}

const auto& boolean_mask_op() {
  static const Op<NoOptions> kOp(
      {.name = "boolean_mask",
       .doc = "The slices of x where the mask, which has its leading axes, is true. Waits for the GPU to count them.",
       .inputs = {{"x"}, {"mask", {DType::boolean}}},
       .outputs = {"result"},
       .compose = compose_boolean_mask,
       .waits = true});
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::index_ops() {
  return {take_op(), scatter_add_op(), take_along_axis_op(), put_along_axis_op(), one_hot_op(), boolean_mask_op()};
}

NDArray take(const NDArray& x, Argument indices, const TakeOptions& options, const Call& call) {
  return only(take_op()({x, indices}, options, call));
}
NDArray scatter_add(const NDArray& x, Argument indices, Argument values, const ScatterAddOptions& options,
                    const Call& call) {
  return only(scatter_add_op()({x, indices, values}, options, call));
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
