// Threads, forks, and the end of the process.
#include <atomic>
#include <cfenv>
#include <ndops/op.hpp>
#include <regex>
#include <thread>

#include "tests/support/checks.hpp"

namespace tests {
namespace {

TEST_CASE("global and thread_local arrays work until the process, or CUDA, ends", "[cuda_errors]") {
  on_each_backend([] {
    const Outcome outcome =
        run_program("ndops_exit_test", "", "NDOPS_DEVICE=" + to_string(nd::Context::current().device()));
    CHECK(outcome.errors == "");
    const std::string before_cuda_ends = "thread 6\nthread 6\nlate 6\nearly ";
    if (nd::Context::current().device().is_cuda()) CHECK(mentions(outcome.out, {before_cuda_ends, "shutting down"}));
    else CHECK(outcome.out == before_cuda_ends + "6\n");
    CHECK(outcome.status == 0);
  });
}

TEST_CASE("a child that is forked after CUDA starts is told that it cannot use the GPU; any other works") {
  skip_if_sanitized("a sanitizer has threads of its own");
  on_each_backend([] {
    const nd::Device device = nd::Context::current().device();
    const Outcome outcome = run_program("ndops_fork_test", "", "NDOPS_DEVICE=" + to_string(device));
    CHECK(outcome.status == 0);
    CHECK(
        mentions(outcome.out, {"threaded child: 1048576", "early child: [1 2]", "on the CPU: [1 2]", "parent: [1 3]"}));
    for (const std::string use : {"late child: ", "inherited: "}) {
      CHECK(std::regex_search(outcome.out, std::regex(use + (device.is_cuda() ? ".*forked after CUDA" : ".1 2."))));
    }
  });
}

TEST_CASE("BLAS works in a forked child, and where OpenMP may give it fewer threads than it asks for") {
  skip_if_sanitized("a sanitizer has threads of its own");
  const nd::ContextScope scope(nd::Context::cpu());
  skip_without_blas();
  for (const std::string setting : {"", "OMP_THREAD_LIMIT=2", "OMP_DYNAMIC=true", "OMP_MAX_ACTIVE_LEVELS=0"}) {
    INFO(setting);
    const Outcome outcome = run_program("ndops_blas_test", "", "NDOPS_DEVICE=cpu OMP_NUM_THREADS=8 " + setting);
    CHECK(outcome.status == 0);
    CHECK(outcome.out == "600\n600\n");
  }
}

TEST_CASE("worker threads round as the caller does", "[threads]") {
  const nd::ContextScope scope(nd::Context::cpu());
  const nd::NDArray ones = nd::ones({.shape = {1 << 22}}), tiny = nd::NDArray::scalar(1e-10F);
  nd::set_cpu_threads(4);
  nd::add(ones, tiny);  // a thread starts with the modes of the one that made it
  std::fesetround(FE_UPWARD);
  const nd::NDArray raised = ones + tiny;
  std::fesetround(FE_TONEAREST);
  const nd::NDArray level = ones + tiny;
  nd::set_cpu_threads(0);
  CHECK(nd::reduce_min(raised).item<float>() > 1);
  CHECK(nd::reduce_max(level).item<float>() == 1);
}

/// Registers an op that adds `amount`, and returns its name.
std::string register_adder(int amount) {
  static std::atomic<int> made = 0;
  const std::string name = "test_adder_" + std::to_string(made++);
  const auto add = [amount](auto inputs, nd::NoOptions, const nd::Context& context) {
    return nd::Arrays{nd::add(inputs[0], amount, {}, {.context = context})};
  };
  nd::register_op(nd::Op<nd::NoOptions>({.name = name, .inputs = {{"x"}}, .outputs = {"result"}, .compose = add}));
  return name;
}

TEST_CASE("threads with their own contexts share inputs and the registry, while ops are registered", "[threads]") {
  on_each_backend([] {
    constexpr int kThreads = 8, kRounds = 20;
    constexpr std::int64_t kSize = 100000;
    const nd::NDArray shared = counting({kSize}).flip();
    std::atomic<int> right = 0;
    const auto work = [&](const nd::Context& context) {
      const nd::ContextScope scope(context);
      for (int round = 0; round < kRounds; ++round) {
        const nd::NDArray raised = nd::execute(register_adder(round), {shared})[0];
        const nd::NDArray sums = nd::cumsum(nd::execute("sort", {raised})[0]);
        const bool sums_are_right = sums[-1].item<std::int64_t>() == kSize * (kSize - 1) / 2 + kSize * round;
        right += sums_are_right && shared.read<std::int64_t>()(-1) == 0 && !nd::list_ops().empty() ? 1 : 0;
      }
    };
    {
      std::array<std::jthread, kThreads> threads;
      for (std::jthread& thread : threads) thread = std::jthread(work, nd::Context::current().with_new_stream());
    }
    CHECK(right == kThreads * kRounds);
  });
}

}  // namespace
}  // namespace tests
