// Times ndops, through its public API, on a list of workloads. run.py drives it.
#include <cuda_runtime_api.h>

#include <CLI/CLI.hpp>
#include <future>
#include <iostream>

#include "tests/bench/check.hpp"
#include "tests/bench/cub_peer.hpp"
#include "tests/bench/cublas_peer.hpp"
#include "tests/bench/kernels.hpp"
#include "tests/bench/latency.hpp"
#include "tests/bench/timing.hpp"
#include "tests/bench/transfers.hpp"

namespace bench {
namespace {

struct Request {
  std::string list;
  int batches = 5;
  bool check = false, cub = false, latency = false, transfers = false, once = false;
};

double copy_bytes_per_ms(const nd::Context& gpu) {
  constexpr std::int64_t kFloats = 1 << 28;
  const nd::NDArray source = nd::NDArray::empty({kFloats}), target = nd::NDArray::empty({kFloats});
  fill_randomly(source, Distribution::random, 0, 1);
  const auto from = source.read<float>(gpu);
  const auto to = target.write<float>(gpu);
  const auto copy = [&] {
    cudaMemcpyAsync(to.data(), from.data(), kFloats * 4, cudaMemcpyDeviceToDevice, gpu.stream());
  };
  return 2.0 * kFloats * 4 / milliseconds(copy, 9);
}

/// Returns whether every check passed.
bool report(const Request& request, const nd::Context& gpu) {
  const double bytes_per_ms = copy_bytes_per_ms(gpu);
  std::vector<std::pair<std::string, std::function<bool()>>> checks;
  std::cout << "id,floor_ms,ndops_ms,cub_ms,cublas_ms\n";
  for (const Workload& workload : read_workloads(request.list)) {
    const nd::Arrays inputs = workload.inputs();
    const double bytes = workload.floor_bytes(inputs, workload.run(inputs, gpu));
    std::cout << workload.id << ',' << bytes / bytes_per_ms << ','
              << milliseconds([&] { workload.run(inputs, gpu); }, request.batches) << ',';
    if (const auto call = request.cub ? cub_call(workload, inputs[0]) : nullptr)
      std::cout << milliseconds(call, request.batches);
    std::cout << ',';
    if (workload.op == "matmul") std::cout << milliseconds(cublas_call(inputs[0], inputs[1]), request.batches);
    std::cout << '\n' << std::flush;
    if (request.check) checks.emplace_back(workload.id, prepare_check(workload, inputs, workload.run(inputs, gpu)));
  }

  // The checks wait until now, so that they do not disturb the timing.
  std::vector<std::future<bool>> verdicts;
  verdicts.reserve(checks.size());
  for (const auto& [id, check] : checks) verdicts.push_back(std::async(std::launch::async, check));
  bool all_agree = true;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    if (verdicts[i].get()) continue;
    std::cerr << checks[i].first << ": the GPU's result differs from the CPU's\n";
    all_agree = false;
  }
  return all_agree;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  bench::Request request;
  CLI::App app("Times ndops on the GPU, and prints CSV.");
  auto* what = app.add_option_group("what")->require_option(1);
  what->add_option("list", request.list, "A CSV file of workloads");
  what->add_flag("--latency", request.latency, "Time small calls");
  what->add_flag("--transfers", request.transfers, "Time transfers between host and GPU");
  app.add_option("--batches", request.batches, "How many to take the median of")->check(CLI::PositiveNumber);
  app.add_flag("--check", request.check, "Compare each result with the CPU's");
  app.add_flag("--cub", request.cub, "Time CUB too");
  app.add_flag("--once", request.once, "Run each workload once, untimed, for a profiler");
  CLI11_PARSE(app, argc, argv);

  const ndops::Context gpu = ndops::Context::cuda();
  const ndops::ContextScope scope(gpu);
  if (request.latency) {
    bench::report_latency();
  } else if (request.transfers) {
    bench::report_transfers();
  } else if (request.once) {
    for (const bench::Workload& workload : bench::read_workloads(request.list)) workload.run(workload.inputs(), gpu);
    gpu.synchronize();
  } else if (!bench::report(request, gpu)) {
    return 1;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
