// What the CPU backend promises of its threads.
#include <sched.h>
#include <sys/wait.h>

#include <algorithm>
#include <ndops/type_switch.hpp>
#include <random>
#include <thread>

#include "tests/ops/trial.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

struct OnCpu {
  ~OnCpu() { nd::set_cpu_threads(0); }  // NOLINT(bugprone-exception-escape)
  nd::ContextScope scope{nd::Context::cpu()};
};

bool same_bits(const nd::Arrays& a, const nd::Arrays& b) {
  return std::ranges::equal(a, b, [](const nd::NDArray& x, const nd::NDArray& y) {
    return x.shape() == y.shape() && nd::switch_dtype(x.dtype(), [&]<class T>(T) {
             const auto ours = x.read<T>(), theirs = y.read<T>();
             return std::ranges::equal(std::as_bytes(ours.span()), std::as_bytes(theirs.span()));
           });
  });
}

TEST_CASE_METHOD(OnCpu, "results do not depend on the number of threads", "[cpu][threads]") {
  const std::vector<std::pair<std::string, nd::Attributes>> calls{
      {"cumsum", {{"axis", 1}}},
      {"cumsum", {{"axis", 1}, {"exclusive", true}, {"reverse", true}}},
      {"cumprod", {{"axis", 1}}},
      {"cumsumprod", {{"axis", 1}}},
      {"cummax", {{"axis", 1}}},
      {"reduce_sum", {{"axes", 1}}},
      {"reduce_sum", {}},
      {"reduce_variance", {{"axes", {0, 1}}}},
      {"argmin", {{"axes", 1}}},
      {"softmax", {{"axis", 1}}},
      {"sort", {{"axis", 1}}},
      {"sort_by_key", {{"axis", 1}}},
      {"top_k", {{"axis", 1}, {"k", 20}}},
      {"nonzero", {}},
      {"tanh", {}},
  };
  for (const nd::Shape& shape : {nd::Shape{1, 300001, 1}, {2, 140001, 1}, {1, 40001, 9}, {3, 1100, 101}}) {
    for (const DType dtype : {DType::float32, DType::float64}) {
      const nd::NDArray x = nd::random_normal({.shape = shape, .seed = 5, .mean = 1, .stdev = 1e-3, .dtype = dtype});
      for (const auto& [op, attributes] : calls) {
        const nd::Arrays inputs(nd::describe(op).inputs.size(), x);
        nd::set_cpu_threads(1);
        const nd::Arrays alone = nd::execute(op, inputs, attributes);
        for (const int threads : {2, 7}) {
          INFO(op << ' ' << dtype << shape << " on " << threads);
          nd::set_cpu_threads(threads);
          REQUIRE(same_bits(nd::execute(op, inputs, attributes), alone));
        }
      }
    }
  }
}

TEST_CASE_METHOD(OnCpu, "threads that share a row give the reference's answer", "[cpu][threads]") {
  std::mt19937_64 random(3);
  const std::pair<std::string, Sample> samples[] = {
      {"sort", {{{140001}}, {{"descending", true}}}},
      {"sort", {{{530000}}}},
      {"argsort", {{{2, 70001}}}},
      {"sort_by_key", {{{100003}, {100003}}}},
      {"top_k", {{{100003}}, {{"k", 77}}}},
      {"top_k", {{{100003}}, {{"k", 6000}, {"largest", false}}}},
      {"top_k", {{{100003}}, {{"k", 30000}}}},
      {"cumsum", {{{200003}}, {{"reverse", true}}}},
      {"cummin", {{{30001, 5}}, {{"axis", 0}, {"exclusive", true}}}},
  };
  for (const auto& [op, sample] : samples) {
    for (const DType dtype : {DType::int8, DType::float16, DType::float32, DType::int64}) {
      if (sample.shapes[0][0] > 500000 && size_of(dtype) > 2) continue;  // that one is for counting
      nd::set_cpu_threads(3 + 2 * static_cast<int>(random() % 3));
      const Trial trial(cases_of(op), sample, dtype, Layout::c, random() % 1000);
      trial.check_by_name();
      trial.check_in_place();
    }
  }
}

TEST_CASE_METHOD(OnCpu, "a fill too large for the cache reaches every element, and no other", "[cpu]") {
  for (const DType dtype : {DType::int8, DType::float16, DType::int32, DType::float64}) {
    const std::int64_t size = (33 << 20) / size_of(dtype) + 3;
    const nd::NDArray x = nd::zeros({.shape = {size}, .dtype = dtype}), inner = x[nd::Range{1, -1}];
    inner.fill(3);
    CHECK(nd::count_nonzero(inner == 3).item<std::int64_t>() == size - 2);
    CHECK(nd::count_nonzero(x).item<std::int64_t>() == size - 2);
  }
}

std::int64_t threads_in_process() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

/// Whether `work` returns true in a forked child, in time.
bool holds_in_a_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST_CASE_METHOD(OnCpu, "a forked child runs ops on threads of its own, and small ones on none", "[cpu][fork]") {
#ifdef __SANITIZE_THREAD__
  SKIP("ThreadSanitizer cannot start threads in the child of a threaded process");
#endif
  nd::set_cpu_threads(3);
  const nd::NDArray x = counting({1 << 20});
  const auto sorts = [&] { return nd::sort(x.flip())[5].item<int>() == 5; };
  REQUIRE(sorts());
  CHECK(holds_in_a_child([&] {
    const std::int64_t at_first = threads_in_process();
    nd::cumsum(nd::sort(x[nd::Range{.stop = 10000}] * 2));
    return threads_in_process() == at_first && sorts() && threads_in_process() == at_first + 3;
  }));
  CHECK(sorts());
}

TEST_CASE_METHOD(OnCpu, "the number of threads follows the affinity, until it is set", "[cpu]") {
  int by_default = 0;
  std::thread([&] {
    cpu_set_t one_core{};
    CPU_SET(sched_getcpu(), &one_core);
    if (sched_setaffinity(0, sizeof one_core, &one_core) == 0) by_default = nd::cpu_threads();
  }).join();
  CHECK(by_default == 1);
  nd::set_cpu_threads(5);
  CHECK(nd::cpu_threads() == 5);
  CHECK_THROWS_AS(nd::set_cpu_threads(-1), nd::ArgumentError);
}

}  // namespace
}  // namespace tests
