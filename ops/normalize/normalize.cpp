// Declares softmax, log_softmax and the norms.
#include <cmath>
#include <ndops/ops/normalize.hpp>

#include "ops/declare/layers.hpp"
#include "ops/engine/staging.hpp"
#include "ops/normalize/helpers.hpp"

namespace ndops {

using namespace detail;

namespace {

void infer_softmax(Inference& op, const SoftmaxOptions& options) {
  resolve_axis(options.axis, op.input(0).rank());
  op.cast_input(0, float_valued(op.input(0).dtype));
  op.add_output(op.input(0).dtype, op.input(0).shape());
}

Op<SoftmaxOptions> declare_softmax(bool logarithm, const char* name, const char* doc) {
  return kernel_op<SoftmaxOptions>({.name = name,
                                    .doc = doc,
                                    .inputs = {{"x"}},
                                    .outputs = {"result"},
                                    .options = {{"axis", &SoftmaxOptions::axis, "The axis to normalise along."}},
                                    .in_place = InPlace::matching_input,
                                    .infer = infer_softmax},
                                   [logarithm](auto launch, const SoftmaxOptions& options) {
                                     const Operand& x = launch->input(0);
                                     helpers::softmax(launch, launch->output(0), x,
                                                      resolve_axis(options.axis, x.rank()), logarithm);
                                   });
}

const auto& softmax_op() {
  static const auto kOp = declare_softmax(false, "softmax", "exp(x) over its sum along an axis, without overflow.");
  return kOp;
}

const auto& log_softmax_op() {
  static const auto kOp = declare_softmax(true, "log_softmax", "The logarithm of softmax, without underflow.");
  return kOp;
}

void infer_norm(Inference& op, double epsilon) {
  const Shape& x = op.input(0).shape();
  check_has_axes("x", op.input(0));
  check_is_vector_along(op, 1, "weight", "x", x, -1);
  check_is_vector_along(op, 2, "bias", "x", x, -1);
  if (!(epsilon >= 0 && std::isfinite(epsilon)))
    fail<ArgumentError>("'epsilon' must be finite, and 0 or more, got {}", epsilon);
  op.add_output(promote_inputs(op, 3), x);
}

template <class Backend>
void run_norm(Backend launch, double epsilon, bool centres) {
  const auto in_rows = [&](const Operand& array) {
    return Staged(launch, array, in_rows_along(array, array.rank() - 1));
  };
  const auto vector = [&](int i) {
    return launch->has_input(i) ? std::optional(dense(launch, launch->input(i))) : std::nullopt;
  };
  const Staged out = in_rows(launch->output(0));
  helpers::normalize(launch, {out.operand(), in_rows(launch->input(0)).load(), vector(1), vector(2), epsilon, centres});
  out.store();
}

template <class Options>
Op<Options> declare_norm(bool centres, const char* name, const char* doc, const char* doc_of_epsilon) {
  Declaration<Options> declaration{
      .name = name,
      .doc = doc,
      .inputs = {float_input("x"), optional_float_input("weight")},
      .outputs = {"result"},
      .options = {{"epsilon", &Options::epsilon, doc_of_epsilon}},
      .in_place = InPlace::matching_input,
      .infer = [](Inference& op, const Options& options) { infer_norm(op, options.epsilon); }};
  if (centres) declaration.inputs.push_back(optional_float_input("bias"));
  return kernel_op(std::move(declaration),
                   [centres](auto launch, const Options& options) { run_norm(launch, options.epsilon, centres); });
}

const auto& layer_norm_op() {
  static const auto kOp = declare_norm<LayerNormOptions>(
      true, "layer_norm", "(x - mean) / sqrt(variance + epsilon) * weight + bias, along the last axis.",
      "Added to the variance.");
  return kOp;
}

const auto& rms_norm_op() {
  static const auto kOp = declare_norm<RmsNormOptions>(
      false, "rms_norm", "x / sqrt(mean(x * x) + epsilon) * weight, along the last axis.", "Added to the mean square.");
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::normalize_ops() { return {softmax_op(), log_softmax_op(), layer_norm_op(), rms_norm_op()}; }

NDArray softmax(const NDArray& x, const SoftmaxOptions& options, const Call& call) {
  return only(softmax_op()({x}, options, call));
}
NDArray log_softmax(const NDArray& x, const SoftmaxOptions& options, const Call& call) {
  return only(log_softmax_op()({x}, options, call));
}
NDArray layer_norm(const NDArray& x, const std::optional<NDArray>& weight, const std::optional<NDArray>& bias,
                   const LayerNormOptions& options, const Call& call) {
  return only(layer_norm_op()({x, weight, bias}, options, call));
}
NDArray rms_norm(const NDArray& x, const std::optional<NDArray>& weight, const RmsNormOptions& options,
                 const Call& call) {
  return only(rms_norm_op()({x, weight}, options, call));
}

}  // namespace ndops
