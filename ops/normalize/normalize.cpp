// Declares softmax and log_softmax.
#include <ndops/ops/normalize.hpp>

#include "ops/declare/declare.hpp"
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

}  // namespace

std::vector<AnyOp> detail::normalize_ops() { return {softmax_op(), log_softmax_op()}; }

NDArray softmax(const NDArray& x, const SoftmaxOptions& options, const Call& call) {
  return only(softmax_op()({x}, options, call));
}
NDArray log_softmax(const NDArray& x, const SoftmaxOptions& options, const Call& call) {
  return only(log_softmax_op()({x}, options, call));
}

}  // namespace ndops
