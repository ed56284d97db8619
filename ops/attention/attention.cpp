// Declares attention and rope.
#include <cmath>
#include <ndops/ops/attention.hpp>

#include "ops/attention/helpers.hpp"
#include "ops/declare/layers.hpp"
#include "ops/engine/staging.hpp"
#include "shape/broadcast.hpp"

namespace ndops {

using namespace detail;

namespace {

void check_has_heads(const char* name, const ArrayInfo& array) {
  if (array.rank() != 4) fail<ShapeError>("'{}' must be [batch, heads, length, width], got {}", name, array.shape());
}

Shape shape_of_scores(const Shape& q, const Shape& k) { return q.with(3, k[2]); }

void infer_attention(Inference& op, const AttentionOptions& options) {
  check_has_heads("q", op.input(0));
  check_has_heads("k", op.input(1));
  check_has_heads("v", op.input(2));
  const Shape &q = op.input(0).shape(), &k = op.input(1).shape(), &v = op.input(2).shape();
  if (k[0] != q[0] || k[3] != q[3]) fail<ShapeError>("'k' must have the batch and width of 'q' {}, got {}", q, k);
  if (k[1] == 0 ? q[1] != 0 : q[1] % k[1] != 0)
    fail<ShapeError>("'k' must have a number of heads that divides that of 'q' {}, got {}", q, k);
  if (v.without(3) != k.without(3))
    fail<ShapeError>("'v' must have the batch, heads and length of 'k' {}, got {}", k, v);
  if (op.has_input(3)) {
    if (!broadcasts_to(op.input(3).shape(), shape_of_scores(q, k)))
      fail<ShapeError>("'mask' must broadcast to {}, got {}", shape_of_scores(q, k), op.input(3).shape());
    op.accept_any_bool_byte(3);
  }
  if (options.scale && !std::isfinite(*options.scale))
    fail<ArgumentError>("'scale' must be finite, got {}", *options.scale);
  op.add_output(promote_inputs(op, 3), q.with(3, v[3]));
}

template <class Backend>
void run_attention(Backend launch, const AttentionOptions& options) {
  const Operand &q = launch->input(0), &k = launch->input(1), &v = launch->input(2);
  if (k.shape()[2] == 0) return helpers::fill_bits(launch, launch->output(0), 0);
  const auto in_rows = [&](const Operand& array) { return Staged(launch, array, in_rows_along(array, 3)); };
  const Staged out = in_rows(launch->output(0));
  std::optional<Operand> mask = optional_input(*launch, 3);
  if (mask) mask = mask->view(broadcast_layout(mask->layout, shape_of_scores(q.shape(), k.shape())));
  const double scale = options.scale.value_or(1 / std::sqrt(std::max<std::int64_t>(q.shape()[3], 1)));
  helpers::attention(
      launch, {out.operand(), in_rows(q).load(), in_rows(k).load(), in_rows(v).load(), mask, scale, options.causal});
  out.store();
}

const auto& attention_op() {
  using Options = AttentionOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "attention",
       .doc = "Scaled dot-product attention: softmax(q k' * scale + mask) v, in memory that grows with the lengths and "
              "not with their product.",
       .inputs = {float_input("q"),
                  float_input("k"),
                  float_input("v"),
                  {"mask", DTypeSet::floats() | DTypeSet{DType::boolean}, InputCount::optional}},
       .outputs = {"result"},
       .options = {{"causal", &Options::causal, "Hide the keys after each query. The last query is at the last key."},
                   {"scale", &Options::scale, "What the dot products are multiplied by. By default 1 / sqrt(width)."},
                   {"tf32", &Options::tf32, "Let the GPU round float32 inputs to TF32."}},
       .infer = infer_attention},
      [](auto launch, const Options& options) { run_attention(launch, options); });
  return kOp;
}

void infer_rope(Inference& op, const RopeOptions& options) {
  check_has_heads("x", op.input(0));
  const Shape &x = op.input(0).shape(), &positions = op.input(1).shape();
  if (x[3] % 2 != 0) fail<ShapeError>("'x' must have an even width, got {}", x);
  if (positions != Shape{x[2]} && positions != Shape{x[0], x[2]} && positions != Shape{1, x[2]})
    fail<ShapeError>("'positions' must be [length] or [batch, length], to suit 'x' {}, got {}", x, positions);
  if (!(options.base > 0)) fail<ArgumentError>("'base' must be above 0, got {}", options.base);
  op.cast_input(1, DType::float64);
  op.add_output(op.input(0).dtype, x);
}

const auto& rope_op() {
  using Options = RopeOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "rope",
       .doc = "The rotary position embedding, which turns pairs of elements by angles that grow with their position.",
       .inputs = {float_input("x"), {"positions", DTypeSet::integers() | DTypeSet::floats()}},
       .outputs = {"result"},
       .options = {{"base", &Options::base, "Pair i turns by position * base^(-2i / width) radians."},
                   {"interleaved", &Options::interleaved, "Pair neighbours, and not elements half the width apart."}},
       .in_place = InPlace::matching_input,
       .infer = infer_rope},
      [](auto launch, const Options& options) {
        const Operand& given = launch->input(1);
        const Operand positions = given.rank() == 1 ? given.view(expanded(given.layout, 0)) : given;
        helpers::rope(launch, {launch->output(0), launch->input(0), positions, options.base, options.interleaved});
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::attention_ops() { return {attention_op(), rope_op()}; }

NDArray attention(const NDArray& q, const NDArray& k, const NDArray& v, const std::optional<NDArray>& mask,
                  const AttentionOptions& options, const Call& call) {
  return only(attention_op()({q, k, v, mask}, options, call));
}
NDArray rope(const NDArray& x, const NDArray& positions, const RopeOptions& options, const Call& call) {
  return only(rope_op()({x, positions}, options, call));
}

}  // namespace ndops
