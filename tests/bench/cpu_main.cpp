// Times ndops on the CPU, through its public API. run.py drives it.
#include <CLI/CLI.hpp>
#include <iostream>

#include "tests/bench/data.hpp"
#include "tests/bench/timing.hpp"
#include "tests/bench/workload.hpp"

namespace bench {

void fill_randomly(const nd::NDArray& array, Distribution distribution, double density, std::uint64_t seed) {
  const nd::Shape& shape = array.shape();
  const auto normal = [&] { return nd::random_normal({.shape = shape, .seed = seed, .dtype = nd::DType::float64}); };
  if (distribution == Distribution::sparse) {
    array.assign(nd::random_uniform({.shape = shape, .seed = seed}) < density);
  } else if (distribution == Distribution::near_one) {
    array.assign(1 + 1e-4 * normal());
  } else if (distribution != Distribution::random) {
    throw nd::ArgumentError("the CPU's benchmark has only the core workloads' data");
  } else if (is_floating(array.dtype())) {
    array.assign(normal());
  } else {
    array.assign(nd::random_integers({.shape = shape, .seed = seed, .low = INT64_MIN, .high = INT64_MAX}));
  }
}

namespace {

void report_latency() {
  constexpr int kCalls = 20000, kRounds = 9;
  const nd::NDArray x = nd::random_normal({.shape = {16}, .seed = 1});
  const nd::NDArray matrix = x.reshape({4, 4}), turned = matrix.transpose(), row = matrix[0];
  report_interleaved({{"add", [&] { nd::add(x, x); }},
                      {"add-by-name", [&] { nd::execute("add", {x, x}); }},
                      {"multiply-scalar", [&] { nd::multiply(x, 2); }},
                      {"exp", [&] { nd::exp(x); }},
                      {"cast", [&] { nd::cast(x, {.dtype = nd::DType::float16}); }},
                      {"transposing-copy", [&] { nd::copy(turned); }},
                      {"matrix_set_diag", [&] { std::ignore = nd::matrix_set_diag(matrix, row); }},
                      {"cumsum", [&] { nd::cumsum(x); }},
                      {"reduce_sum", [&] { nd::reduce_sum(x); }},
                      {"argmax", [&] { nd::argmax(x); }},
                      {"nonzero", [&] { nd::nonzero(x); }},
                      {"sort", [&] { std::ignore = nd::sort(x); }},
                      {"argsort", [&] { nd::argsort(x); }},
                      {"top_k", [&] { nd::top_k(x, {.k = 4}); }}},
                     kCalls, kRounds);
}

/// For the peers to run on, and to compare with. NumPy has no bfloat16.
void save_arrays(const std::string& path, const nd::Arrays& inputs, const nd::Arrays& outputs) {
  nd::NamedArrays arrays;
  for (const auto& [side, list] : {std::pair("in", &inputs), std::pair("out", &outputs)}) {
    for (int i = 0; const nd::NDArray& array : *list) {
      const bool widens = array.dtype() == nd::DType::bfloat16;
      arrays[side + std::to_string(i++)] = widens ? nd::cast(array, {nd::DType::float32}) : array;
    }
  }
  nd::save_npz(path, arrays);
}

void report(const std::string& list, int batches, const std::string& arrays_path) {
  constexpr double kWarmUpMs = 100;  // for new threads to settle on their cores; cpu_peers.py allows the same
  const nd::Context cpu = nd::Context::cpu();
  std::cout << "id,ndops_ms\n";
  for (const Workload& workload : read_workloads(list)) {
    const nd::Arrays inputs = workload.inputs();
    const auto call = [&] { workload.run(inputs, cpu); };
    for (double spent = 0; spent < kWarmUpMs;) spent += time_batch(call, 1);
    std::cout << workload.id << ',' << milliseconds(call, batches) << '\n';
    if (!arrays_path.empty()) save_arrays(arrays_path, inputs, workload.run(inputs, cpu));
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  std::string list, arrays_path;
  int batches = 5;
  CLI::App app("Times ndops on the CPU, and prints CSV.");
  auto* what = app.add_option_group("what")->require_option(1);
  what->add_option("list", list, "A CSV file of workloads");
  what->add_flag("--latency", "Time small calls");
  app.add_option("--batches", batches, "How many to take the median of")->check(CLI::PositiveNumber);
  app.add_option("--save", arrays_path, "A .npz file for the last workload's inputs and outputs");
  CLI11_PARSE(app, argc, argv);

  const ndops::ContextScope scope(ndops::Context::cpu());
  if (list.empty()) bench::report_latency();
  else bench::report(list, batches, arrays_path);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
