// Declares the gather and the scatter at coordinates, which are take and put over the joined leading axes.
#include <ndops/ops/index.hpp>

#include "ops/declare/declare.hpp"
#include "ops/engine/copy.hpp"
#include "ops/index/helpers.hpp"

namespace ndops {

using namespace detail;

namespace {

struct FlattenOptions {
  Shape shape;
};

void infer_positions(Inference& op, const FlattenOptions& options) {
  for (const std::int64_t extent : options.shape) check_can_index(op.input(0), extent);
  op.add_output(DType::int64, op.input(0).shape().without(-1));
}

/// Gives the C-order position in `shape` of each list of coordinates. It bears its user's name, for the errors.
Op<FlattenOptions> flatten_op(const char* name) {
  return kernel_op<FlattenOptions>({.name = name,
                                    .doc = "The positions that coordinates name.",
                                    .inputs = {{"coordinates", DTypeSet::integers()}},
                                    .outputs = {"positions"},
                                    .infer = infer_positions},
                                   [](auto launch, const FlattenOptions& options) {
                                     if (options.shape.empty()) helpers::fill_bits(launch, launch->output(0), 0);
                                     helpers::flatten_coordinates(launch, launch->output(0), launch->input(0),
                                                                  options.shape);
                                   });
}

struct Flattened {
  /// With the axes that the coordinates run over joined into one.
  NDArray x;
  NDArray positions;
};

Flattened flattened(const Op<FlattenOptions>& flatten, const NDArray& x, const NDArray& coordinates,
                    const Context& context) {
  if (coordinates.rank() == 0 || coordinates.extent(-1) > x.rank()) {
    fail<ShapeError>("'coordinates' must have a last axis of at most {}, the rank of 'x', got {}", x.rank(),
                     coordinates.shape());
  }
  Shape leading, joined{1};
  for (int axis = 0; axis < x.rank(); ++axis)
    (axis < coordinates.extent(-1) ? leading : joined).push_back(x.extent(axis));
  joined[0] = ShapeInfo(leading).size();
  return {x.reshape(joined, context), only(flatten({coordinates}, {leading}, {.context = context}))};
}

Arrays compose_gather(std::span<const NDArray> in, NoOptions /*options*/, const Context& context) {
  static const auto kFlatten = flatten_op("gather_nd");
  const auto [x, positions] = flattened(kFlatten, in[0], in[1], context);
  return {take(x, positions, {}, {.context = context})};
}

Arrays compose_scatter(std::span<const NDArray> in, NoOptions /*options*/, const Context& context) {
  static const auto kFlatten = flatten_op("scatter_nd");
  const auto [x, positions] = flattened(kFlatten, in[0], in[1], context);
  return {put(x, positions, in[2], {}, {.context = context}).reshape(in[0].shape(), context)};
}

const auto& gather_nd_op() {
  static const Op<NoOptions> kOp({.name = "gather_nd",
                                  .doc = "The slices of x at coordinates along its leading axes.",
                                  .inputs = {{"x"}, {"coordinates", DTypeSet::integers()}},
                                  .outputs = {"result"},
                                  .compose = compose_gather});
  return kOp;
}

const auto& scatter_nd_op() {
  static const Op<NoOptions> kOp(
      {.name = "scatter_nd",
       .doc = "x with the values at the slices that gather_nd would read. Of duplicates, the last wins.",
       .inputs = {{"x"}, {"coordinates", DTypeSet::integers()}, {"values"}},
       .outputs = {"result"},
       .compose = compose_scatter});
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::coordinate_ops() { return {gather_nd_op(), scatter_nd_op()}; }

NDArray gather_nd(const NDArray& x, const NDArray& coordinates, NoOptions options, const Call& call) {
  return only(gather_nd_op()({x, coordinates}, options, call));
}
NDArray scatter_nd(const NDArray& x, const NDArray& coordinates, Argument values, NoOptions options, const Call& call) {
  return only(scatter_nd_op()({x, coordinates, values}, options, call));
}

}  // namespace ndops
