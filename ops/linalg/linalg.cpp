// Declares matmul and linear: their options, their checks and their typed calls.
#include <ndops/ops/linalg.hpp>

#include "ops/declare/layers.hpp"
#include "ops/engine/copy.hpp"
#include "ops/linalg/helpers.hpp"
#include "shape/broadcast.hpp"
#include "shape/views.hpp"

namespace ndops {

using namespace detail;

namespace {

/// A product's operands as matrices with the same leading axes.
struct Product {
  ShapeInfo a, b;
  /// The result's shape as such matrices, and those of its axes that stand for vectors.
  Shape shape;
  Dims vector_axes;

  Product(const ShapeInfo& left, const ShapeInfo& right) {
    if (left.rank() == 0 || right.rank() == 0) {
      fail<ShapeError>("'a' and 'b' must have rank 1 or more, got {} and {}", left.shape(), right.shape());
    }
    a = left.rank() == 1 ? expanded(left, 0) : left;
    b = right.rank() == 1 ? expanded(right, 1) : right;
    const std::int64_t depth = a.shape().back();
    const std::optional<Shape> both =
        broadcast_shapes(a.shape().with(a.rank() - 1, 1), b.shape().with(b.rank() - 2, 1));
    if (!both || b.extent(b.rank() - 2) != depth) {
      fail<ShapeError>("'b' must have {} rows, and leading axes that broadcast with those of 'a' {}, got {}", depth,
                       left.shape(), right.shape());
    }
    shape = *both;
    a = broadcast_layout(a, shape.with(shape.size() - 1, depth));
    b = broadcast_layout(b, shape.with(shape.size() - 2, depth));
    if (left.rank() == 1) vector_axes.push_back(-2);
    if (right.rank() == 1) vector_axes.push_back(-1);
  }
};

void infer_matmul(Inference& op, const MatmulOptions& /*options*/) {
  const Product product(op.input(0).layout, op.input(1).layout);
  op.add_output(promote_inputs(op, 2), squeezed(ShapeInfo(product.shape), product.vector_axes).shape());
}

const auto& matmul_op() {
  static const auto kOp = kernel_op<MatmulOptions>(
      {.name = "matmul",
       .synonyms = {"mmul"},
       .doc =
           "Matrix products. The leading axes broadcast, and a vector is a row on the left and a column on the right.",
       .inputs = {{"a", DTypeSet::floats() | DTypeSet::complexes()}, {"b", DTypeSet::floats() | DTypeSet::complexes()}},
       .outputs = {"result"},
       .options = {tf32_option<MatmulOptions>()},
       .infer = infer_matmul},
      [](auto launch, const MatmulOptions& options) {
        const Operand &a = launch->input(0), &b = launch->input(1), &out = launch->output(0);
        if (a.size() == 0) return helpers::fill_bits(launch, out, 0);
        const Product product(a.layout, b.layout);
        helpers::matmul(launch, out.view(expanded(out.layout, product.vector_axes)), a.view(product.a),
                        b.view(product.b), options.tf32);
      });
  return kOp;
}

void infer_linear(Inference& op, const LinearOptions& /*options*/) {
  const Shape &x = op.input(0).shape(), &weight = op.input(1).shape();
  check_has_axes("x", op.input(0));
  if (weight.size() != 2 || weight[1] != x.back())
    fail<ShapeError>("'weight' must be [out, {}], to suit 'x' {}, got {}", x.back(), x, weight);
  check_is_vector_along(op, 2, "bias", "weight", weight, 0);
  op.add_output(promote_inputs(op, 3), x.with(-1, weight[0]));
}

template <class Backend>
void run_linear(Backend launch, const LinearOptions& options) {
  const Operand &x = launch->input(0), &weight = launch->input(1), &out = launch->output(0);
  const Shape matrix{out.size() / weight.shape()[0], weight.shape()[0]};
  const Staged result(launch, out, reshaped(out.layout, matrix) ? std::nullopt : in_c_order(out));
  helpers::linear(launch,
                  {with_shape(launch, result.operand(), matrix), with_shape(launch, x, {matrix[0], x.shape().back()}),
                   weight, optional_input(*launch, 2), options.activation, options.tf32});
  result.store();
}

const auto& linear_op() {
  using Options = LinearOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "linear",
       .doc = "A fully connected layer: activation(x weight' + bias).",
       .inputs = {float_input("x"), float_input("weight"), optional_float_input("bias")},
       .outputs = {"result"},
       .options = {{"activation", &Options::activation, "What is applied after the bias."}, tf32_option<Options>()},
       .infer = infer_linear},
      [](auto launch, const Options& options) { run_linear(launch, options); });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::linalg_ops() { return {matmul_op(), linear_op()}; }

NDArray matmul(const NDArray& a, const NDArray& b, const MatmulOptions& options, const Call& call) {
  return only(matmul_op()({a, b}, options, call));
}
NDArray linear(const NDArray& x, const NDArray& weight, const std::optional<NDArray>& bias,
               const LinearOptions& options, const Call& call) {
  return only(linear_op()({x, weight, bias}, options, call));
}

}  // namespace ndops
