#include <ndops/ops/matrix.hpp>

#include "ops/common/declare.hpp"
#include "ops/copy/helpers.hpp"
#include "ops/matrix/helpers.hpp"
#include "shape/broadcast.hpp"
#include "shape/views.hpp"

namespace ndops {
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
      [](auto on, const MatmulOptions& options) {
        const Operand &a = on->input(0), &b = on->input(1), &out = on->output(0);
        if (a.size() == 0) return helpers::fill_bits(on, out, 0);
        const Product product(a.layout, b.layout);
        helpers::matmul(on, out.view(expanded(out.layout, product.vector_axes)), a.view(product.a), b.view(product.b),
                        options.tf32);
      });
  return kOp;
}

void infer_band(Inference& op) {
  const ArrayInfo& x = op.input(0);
  if (x.rank() < 2) fail<ShapeError>("'x' must have rank 2 or more, got {}", x.shape());
  op.add_output(x.dtype, x.shape());
}

template <class Options>
Op<Options> band_op(const char* name, const char* doc, std::vector<Option<Options>> options,
                    Band (*band_for)(const Options&)) {
  return kernel_op<Options>({.name = name,
                             .doc = doc,
                             .inputs = {{"x"}},
                             .outputs = {"result"},
                             .options = std::move(options),
                             .in_place = InPlace::matching_input,
                             .infer = [](Inference& op, const Options&) { infer_band(op); }},
                            [band_for](auto on, const Options& given) {
                              helpers::keep_band(on, on->output(0), on->input(0), band_for(given));
                            });
}

Option<TriangleOptions> offset_option() {
  return {"offset", &TriangleOptions::offset, "The last diagonal to keep: positive is above the main one."};
}

const auto& triu_op() {
  static const auto kOp =
      band_op<TriangleOptions>("triu", "The upper triangle of each matrix, and zero below.", {offset_option()},
                               [](const TriangleOptions& options) { return Band{options.offset, INT64_MAX}; });
  return kOp;
}

const auto& tril_op() {
  static const auto kOp =
      band_op<TriangleOptions>("tril", "The lower triangle of each matrix, and zero above.", {offset_option()},
                               [](const TriangleOptions& options) { return Band{INT64_MIN, options.offset}; });
  return kOp;
}

const auto& band_part_op() {
  using Options = MatrixBandPartOptions;
  static const auto kOp = band_op<Options>(
      "matrix_band_part", "A band around the diagonal of each matrix, and zero elsewhere.",
      {{"lower", &Options::lower, "How many diagonals to keep below the main one; negative keeps them all."},
       {"upper", &Options::upper, "The same above."}},
      [](const Options& options) {
        return Band{*options.lower < 0 ? INT64_MIN : -*options.lower, *options.upper < 0 ? INT64_MAX : *options.upper};
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> matrix_ops() { return {matmul_op(), triu_op(), tril_op(), band_part_op()}; }

NDArray matmul(const NDArray& a, const NDArray& b, const MatmulOptions& options, const Call& call) {
  return only(matmul_op()({a, b}, options, call));
}
NDArray triu(const NDArray& x, const TriangleOptions& options, const Call& call) {
  return only(triu_op()({x}, options, call));
}
NDArray tril(const NDArray& x, const TriangleOptions& options, const Call& call) {
  return only(tril_op()({x}, options, call));
}
NDArray matrix_band_part(const NDArray& x, const MatrixBandPartOptions& options, const Call& call) {
  return only(band_part_op()({x}, options, call));
}

}  // namespace ndops
