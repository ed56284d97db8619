// A linear layer as a matrix product, and then elementwise passes for its bias and its activation.
#include "ops/elementwise/helpers.hpp"
#include "ops/engine/staging.hpp"
#include "ops/linalg/helpers.hpp"

namespace ndops::detail {
namespace {

template <class Backend>
void add_bias_on(Backend launch, const Operand& out, const Operand& bias) {
  helpers::apply(launch, elementwise::Add(), {out, {&out, &bias}, {out.dtype, out.dtype, out.dtype}, false});
}

template <class Backend>
void activate(Backend launch, const Operand& out, Activation activation) {
  const elementwise::MapJob job{out, {&out}, {out.dtype, out.dtype, out.dtype}, false};
  switch (activation) {
    case Activation::none: return;
    case Activation::relu: return helpers::apply(launch, elementwise::Relu(), job);
    case Activation::gelu: return helpers::apply(launch, elementwise::Gelu(), job);
    case Activation::gelu_tanh: return helpers::apply(launch, elementwise::GeluTanh(), job);
    case Activation::silu: return helpers::apply(launch, elementwise::Silu(), job);
  }
}

template <class Backend>
void linear_in_steps(Backend launch, const LinearJob& job) {
  if (job.x.size() == 0) helpers::fill_bits(launch, job.out, 0);
  else helpers::matmul(launch, job.out, job.x, job.weight.view(permuted(job.weight.layout, {1, 0})), job.tf32);
  if (job.bias) add_bias_on(launch, job.out, *job.bias);
  activate(launch, job.out, job.activation);
}

}  // namespace

void helpers::add_bias(Cpu launch, const Operand& out, const Operand& bias) { add_bias_on(launch, out, bias); }

void helpers::linear(Cpu launch, const LinearJob& job) {
  if (job.out.dtype == DType::float64 || job.x.size() == 0) return linear_in_steps(launch, job);
  const auto multiplies_directly = [&](const Operand& out, const Operand& x, const Operand& weight) {
    return matmul_without_blas(launch, out, x, weight.view(permuted(weight.layout, {1, 0})));
  };
  // 16-bit floats round only once, so they are widened if anything follows the product.
  const bool is_bare = !job.bias && job.activation == Activation::none;
  if (is_bare && multiplies_directly(job.out, job.x, job.weight)) return;
  const Staged result = widened(launch, job.out);
  const Operand &out = result.operand(), x = widened(launch, job.x).load(), weight = widened(launch, job.weight).load();
  const auto bias = job.bias ? std::optional(widened(launch, *job.bias).load()) : std::nullopt;
  if (!multiplies_directly(out, x, weight)) multiply_by_panels(launch, {out, x, weight, bias, Activation::none, false});
  else if (bias) add_bias(launch, out, *bias);
  activate(launch, out, job.activation);
  result.store();
}

#ifdef NDOPS_WITH_CUDA
void helpers::add_bias(Cuda launch, const Operand& out, const Operand& bias) { add_bias_on(launch, out, bias); }

void helpers::linear(Cuda launch, const LinearJob& job) {
  if (multiply_with_bias(launch, job)) activate(launch, job.out, job.activation);
  else linear_in_steps(launch, job);
}
#endif

}  // namespace ndops::detail
