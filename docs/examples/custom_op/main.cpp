// An op of your own: result[i] = x[i + lag] - x[i].
#include <iostream>
#include <ndops/ndops.hpp>
#include <ndops/op.hpp>

#include "difference.hpp"

namespace nd = ndops;

void infer_difference(nd::Inference& op, const DifferenceOptions& options) {
  const nd::ArrayInfo& x = op.input(0);
  if (x.rank() != 1) throw nd::ShapeError("'x' must have rank 1, got " + to_string(x.shape()));
  if (options.lag < 0) throw nd::ArgumentError("'lag' must be 0 or more, got " + std::to_string(options.lag));
  op.add_output(x.dtype, {std::max<std::int64_t>(x.size() - options.lag, 0)});
}

void difference_on_cpu(nd::Launch& launch, const DifferenceOptions& options) {
  const nd::Operand &x = launch.input(0), &out = launch.output(0);
  const auto run = [&]<class T>(T) {
    const auto at = [](const nd::Operand& array, std::int64_t i) { return array.as<T>() + i * array.layout.stride(0); };
    for (std::int64_t i = 0; i < out.size(); ++i) *at(out, i) = *at(x, i + options.lag) - *at(x, i);
  };
  x.dtype == nd::DType::float32 ? run(float{}) : run(double{});
}

int main() try {
  const nd::Op<DifferenceOptions> difference({
      .name = "difference",
      .doc = "Each element less the one that is 'lag' before it.",
      .inputs = {{"x", {nd::DType::float32, nd::DType::float64}}},
      .outputs = {"result"},
      .options = {{"lag", &DifferenceOptions::lag, "How far apart they are."}},
      .infer = infer_difference,
      .cpu = difference_on_cpu,
#ifdef WITH_CUDA
      .cuda = difference_on_gpu,
#endif
  });
  nd::register_op(difference);
#ifndef WITH_CUDA
  const nd::ContextScope on_cpu(nd::Context::cpu());
#endif

  const nd::NDArray squares = nd::NDArray::from<float>({0, 1, 4, 9, 16, 25});
  std::cout << difference({squares})[0] << '\n';
  std::cout << nd::execute("difference", {squares.flip()}, {{"lag", 2}})[0] << '\n';
  difference({squares.reshape({2, 3})});  // throws
} catch (const nd::Error& error) {
  std::cout << error.what() << '\n';
}
