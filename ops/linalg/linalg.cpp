// Declares matmul: their options, their checks and their typed calls.
#include <ndops/ops/linalg.hpp>

#include "ops/declare/declare.hpp"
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
  const DType dtype = promote(op.input(0).dtype, op.input(1).dtype);
  op.cast_input(0, dtype);
  op.cast_input(1, dtype);
  op.add_output(dtype, squeezed(ShapeInfo(product.shape), product.vector_axes).shape());
}

const auto& matmul_op() {
  static const auto kOp = kernel_op<MatmulOptions>(
      {.name = "matmul",
       .synonyms = {"mmul"},
       .doc =
           "Matrix products. The leading axes broadcast, and a vector is a row on the left and a column on the right.",
       .inputs = {{"a", DTypeSet::floats()}, {"b", DTypeSet::floats()}},
       .outputs = {"result"},
       .options = {{"tf32", &MatmulOptions::tf32, "Let the GPU round float32 inputs to TF32, which is faster."}},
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

}  // namespace

std::vector<AnyOp> detail::linalg_ops() { return {matmul_op()}; }

NDArray matmul(const NDArray& a, const NDArray& b, const MatmulOptions& options, const Call& call) {
  return only(matmul_op()({a, b}, options, call));
}
}  // namespace ndops
