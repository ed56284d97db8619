// Declares the ops on diagonals: their options, their checks and their typed calls.
#include <ndops/ops/diagonal.hpp>

#include "ops/declare/declare.hpp"
#include "ops/diagonal/helpers.hpp"
#include "shape/broadcast.hpp"

namespace ndops {

using namespace detail;

namespace {

Option<DiagonalOptions> offset_option() {
  return {"offset", &DiagonalOptions::offset, "Which diagonal: positive is above the main one."};
}

Shape diagonal_shape(const ArrayInfo& x, std::int64_t offset) {
  check_is_matrices("x", x.shape());
  return diagonal_of(x.layout, offset).layout.shape();
}

void infer_set_diag(Inference& op, const DiagonalOptions& options) {
  const ArrayInfo& x = op.input(0);
  const ArrayInfo& diagonal = op.input(1);
  const Shape wanted = diagonal_shape(x, options.offset);
  if (diagonal.rank() > 0 && diagonal.shape() != wanted) {
    fail<ShapeError>("'diagonal' must have shape {} to match 'x' {}, got {}", wanted, x.shape(), diagonal.shape());
  }
  if (diagonal.dtype != x.dtype) fail<DTypeError>("'diagonal' must be {} like 'x', got {}", x.dtype, diagonal.dtype);
  op.add_output(x.dtype, x.shape());
}

const auto& set_diag_op() {
  static const auto kOp = kernel_op<DiagonalOptions>(
      {.name = "matrix_set_diag",
       .synonyms = {"MatrixSetDiag"},
       .doc = "Replaces a diagonal of each matrix in the last two axes. In place, it touches nothing else.",
       .inputs = {{"x"}, {"diagonal"}},
       .outputs = {"result"},
       .options = {offset_option()},
       .in_place = InPlace::matching_input,
       .infer = infer_set_diag},
      [](auto launch, const DiagonalOptions& options) {
        const Operand &x = launch->input(0), &diagonal = launch->input(1);
        if (diagonal.rank() > 0)
          return helpers::overlay_diagonal(launch, launch->output(0), &x, diagonal, options.offset);
        const Operand repeated = diagonal.view(broadcast_layout(diagonal.layout, diagonal_shape(x, options.offset)));
        helpers::overlay_diagonal(launch, launch->output(0), &x, repeated, options.offset);
      });
  return kOp;
}

void infer_diag(Inference& op, const DiagonalOptions& options) {
  const ArrayInfo& diagonal = op.input(0);
  check_has_axes("diagonal", diagonal);
  if (options.offset < -INT32_MAX || options.offset > INT32_MAX) {
    fail<ShapeError>("the result's size overflows: 'offset' must be within 2^31 of 0, got {}", options.offset);
  }
  const std::int64_t side = diagonal.shape().back() + std::abs(options.offset);
  Shape shape = diagonal.shape().with(diagonal.rank() - 1, side);
  shape.push_back(side);
  op.add_output(diagonal.dtype, shape);
}

const auto& diag_op() {
  static const auto kOp = kernel_op<DiagonalOptions>(
      {.name = "matrix_diag",
       .synonyms = {"MatrixDiag"},
       .doc = "Square matrices with the last axis as a diagonal, and zero elsewhere.",
       .inputs = {{"diagonal"}},
       .outputs = {"result"},
       .options = {offset_option()},
       .infer = infer_diag},
      [](auto launch, const DiagonalOptions& options) {
        helpers::overlay_diagonal(launch, launch->output(0), nullptr, launch->input(0), options.offset);
      });
  return kOp;
}

void infer_diag_part(Inference& op, const DiagonalOptions& options) {
  op.add_output(op.input(0).dtype, diagonal_shape(op.input(0), options.offset));
}

const auto& diag_part_op() {
  static const auto kOp = kernel_op<DiagonalOptions>(
      {.name = "matrix_diag_part",
       .synonyms = {"MatrixDiagPart"},
       .doc = "A copy of a diagonal of each matrix in the last two axes.",
       .inputs = {{"x"}},
       .outputs = {"diagonal"},
       .options = {offset_option()},
       .infer = infer_diag_part},
      [](auto launch, const DiagonalOptions& options) {
        helpers::copy(launch, launch->output(0), helpers::diagonal_view(launch->input(0), options.offset));
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::diagonal_ops() { return {set_diag_op(), diag_op(), diag_part_op()}; }

NDArray matrix_set_diag(const NDArray& x, Argument diagonal, const DiagonalOptions& options, const Call& call) {
  return only(set_diag_op()({x, diagonal}, options, call));
}
NDArray matrix_diag(const NDArray& diagonal, const DiagonalOptions& options, const Call& call) {
  return only(diag_op()({diagonal}, options, call));
}
NDArray matrix_diag_part(const NDArray& x, const DiagonalOptions& options, const Call& call) {
  return only(diag_part_op()({x}, options, call));
}

}  // namespace ndops
