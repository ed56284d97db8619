#include "tests/bench/latency.hpp"

#include <ndops/ndops.hpp>

#include "tests/bench/kernels.hpp"
#include "tests/bench/timing.hpp"

namespace bench {

namespace nd = ndops;

void report_latency() {
  constexpr int kCalls = 2000, kRounds = 9;
  const nd::NDArray x = nd::NDArray::empty({1024});
  fill_randomly(x, Distribution::random, 0, 1);
  const nd::NDArray matrix = x.reshape({32, 32}), turned = matrix.transpose(), row = matrix[0];
  const nd::StreamHandle stream = nd::Context::current().stream();
  const nd::NDArray thirds = nd::random_uniform({.shape = {3, 4096}, .seed = 1}), a = thirds[0], b = thirds[1],
                    c = thirds[2];
  const auto chain = [&] { return tanh(a * b + c) * 0.5 + abs(a - c) / (1 + b * b); };
  const std::vector<std::pair<const char*, std::function<void()>>> calls{
      {"empty-kernel", [&] { launch_empty_kernel(stream); }},
      {"add", [&] { nd::add(x, x); }},
      {"add-by-name", [&] { nd::execute("add", {x, x}); }},
      {"multiply-scalar", [&] { nd::multiply(x, 2); }},
      {"cast", [&] { nd::cast(x, {.dtype = nd::DType::float16}); }},
      {"transposing-copy", [&] { nd::copy(turned); }},
      {"matrix_set_diag", [&] { std::ignore = nd::matrix_set_diag(matrix, row); }},
      {"cumsum", [&] { nd::cumsum(x); }},
      {"cumsum-by-name", [&] { nd::execute("cumsum", {x}, {{"axis", 0}}); }},
      {"cumsum-columns", [&] { nd::cumsum(matrix, {.axis = 0}); }},
      {"argmax", [&] { nd::argmax(x); }},
      {"sort", [&] { std::ignore = nd::sort(x); }},
      {"sort-rows", [&] { std::ignore = nd::sort(matrix); }},
      {"argsort", [&] { nd::argsort(x); }},
      {"top_k", [&] { nd::top_k(x, {.k = 8}); }},
      {"chain-of-10", chain},
      {"chain-of-10-fused", nd::fuse(chain)},
  };
  report_interleaved(calls, kCalls, kRounds);
}

}  // namespace bench
