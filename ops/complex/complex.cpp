// Declares the ops that make complex numbers and take them apart. Their arithmetic is among the elementwise ops.
#include <ndops/ops/complex.hpp>
#include <ndops/ops/create.hpp>
#include <ndops/ops/elementwise.hpp>

#include "ops/complex/helpers.hpp"
#include "ops/declare/declare.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/parts.hpp"
#include "shape/broadcast.hpp"
#include "src/array/making.hpp"

namespace ndops {

using namespace detail;

namespace {

void infer_complex(Inference& op, NoOptions /*options*/) {
  const ArrayInfo &x = op.input(0), &y = op.input(1);
  const std::optional<Shape> shape = broadcast_shapes(x.shape(), y.shape());
  if (!shape) fail<ShapeError>("'imag' must broadcast with {}, got {}", x.shape(), y.shape());
  const bool has_float = is_floating(x.dtype) || is_floating(y.dtype);
  op.add_output(has_float ? complex_of(promote(x.dtype, y.dtype)) : DType::complex128, *shape);
}

const auto& complex_op() {
  static const auto kOp =
      kernel_op<NoOptions>({.name = "complex",
                            .doc = "The complex numbers that have these parts.",
                            .inputs = {{"real"}, {"imag"}},
                            .outputs = {"result"},
                            .infer = infer_complex,
                            .more_output_dtypes = DTypeSet::complexes()},
                           [](auto launch, NoOptions) {
                             for (const int i : {0, 1})
                               helpers::copy_or_cast(launch, part_of_complex(launch->output(0), i), launch->input(i));
                           });
  return kOp;
}

const auto& real_op() {
  static const Op<NoOptions> kOp({.name = "real",
                                  .doc = "A view of the real parts.",
                                  .inputs = {{"x", kRealOrComplex}},
                                  .outputs = {"view"},
                                  .view = [](const NDArray& x, NoOptions) { return x.real(); }});
  return kOp;
}

Arrays compose_imag(std::span<const NDArray> in, NoOptions /*options*/, const Context& context) {
  const NDArray& x = in[0];
  return {is_complex(x.dtype()) ? x.imag() : zeros({.shape = x.shape(), .dtype = x.dtype()}, {.context = context})};
}

const auto& imag_op() {
  static const Op<NoOptions> kOp({.name = "imag",
                                  .doc = "A view of the imaginary parts, or zeros for a real array.",
                                  .inputs = {{"x", kRealOrComplex}},
                                  .outputs = {"result"},
                                  .compose = compose_imag});
  return kOp;
}

const auto& conj_op() {
  static const auto kOp = kernel_op<NoOptions>(
      {.name = "conj",
       .synonyms = {"conjugate"},
       .doc = "x with its imaginary parts negated.",
       .inputs = {{"x", kRealOrComplex}},
       .outputs = {"result"},
       .in_place = InPlace::any_input,
       .infer = [](Inference& op, NoOptions) { op.add_output(op.input(0).dtype, op.input(0).shape()); }},
      [](auto launch, NoOptions) {
        const Operand &out = launch->output(0), &x = launch->input(0);
        if (is_complex(x.dtype)) helpers::apply_complex(launch, ComplexOp::conj, out, x, x);
        else helpers::copy_or_cast(launch, out, x);
      });
  return kOp;
}

Arrays compose_angle(std::span<const NDArray> in, NoOptions /*options*/, const Context& context) {
  const NDArray& x = in[0];
  const Call on{.context = context};
  return {is_complex(x.dtype()) ? atan2(x.imag(), x.real(), {}, on) : atan2(0, x, {}, on)};
}

const auto& angle_op() {
  static const Op<NoOptions> kOp({.name = "angle",
                                  .doc = "The angle from the positive real axis, from -pi to pi.",
                                  .inputs = {{"x", kRealOrComplex}},
                                  .outputs = {"result"},
                                  .compose = compose_angle});
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::complex_ops() { return {complex_op(), real_op(), imag_op(), conj_op(), angle_op()}; }

NDArray complex(Argument real, Argument imag, NoOptions options, const Call& call) {
  return only(complex_op()({real, imag}, options, call));
}
NDArray real(const NDArray& x, NoOptions options, const Call& call) { return only(real_op()({x}, options, call)); }
NDArray imag(const NDArray& x, NoOptions options, const Call& call) { return only(imag_op()({x}, options, call)); }
NDArray conj(Argument x, NoOptions options, const Call& call) { return only(conj_op()({x}, options, call)); }
NDArray angle(const NDArray& x, NoOptions options, const Call& call) { return only(angle_op()({x}, options, call)); }

}  // namespace ndops
