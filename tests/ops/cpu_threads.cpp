// What the CPU backend promises of its threads.
#include <sched.h>
#include <sys/wait.h>

#include <algorithm>
#include <cmath>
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
      {"reduce_norm2", {}},
      {"reduce_logsumexp", {{"axes", 1}}},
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

TEST_CASE_METHOD(OnCpu, "nor do the layers' results", "[cpu][threads]") {
  const auto normal = [](const nd::Shape& shape) { return nd::random_normal({.shape = shape, .seed = 5}); };
  const nd::NDArray x = normal({1, 40, 7, 500}), weight = normal({130, 500}), filters = normal({100, 40, 3, 3});
  const auto run = [&] {
    return nd::Arrays{nd::linear(x, weight), nd::attention(x, x, x), nd::layer_norm(x),
                      nd::conv2d(x.slice(nd::ellipsis, nd::Range{0, 20}), filters)};
  };
  nd::set_cpu_threads(1);
  const nd::Arrays alone = run();
  for (const int threads : {2, 7}) {
    nd::set_cpu_threads(threads);
    CHECK(same_bits(run(), alone));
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

TEST_CASE_METHOD(OnCpu, "threads that share indices give the reference's answer", "[cpu][threads][indices]") {
  const std::pair<std::string, Sample> samples[] = {
      {"take", {{{50, 7}, {10001}}, {}, {}, 50}},
      {"take_along_axis", {{{3, 40}, {3, 23001}}, {}, {}, 40}},
      {"put_along_axis", {{{5, 40}, {5, 14001}, {5, 14001}}, {}, {}, 40}},
      {"put_along_axis", {{{40, 5}, {14001, 5}, {14001, 5}}, {{"axis", 0}}, {}, 40}},
      {"scatter_add", {{{30, 3}, {47001}, {47001, 3}}, {}, {}, 30}},
      {"scatter_add", {{{9, 601}, {120}, {120, 601}}, {}, {}, 9}},
      {"scatter_add", {{{3, 17}, {8001}, {8001, 17}}, {}, {}, 3}},
      {"scatter_add", {{{900}, {70}, {70}}, {}, {}, 900}},
      {"bincount", {{{100003}}, {{"length", 99}}, {}, 99}},
      {"searchsorted", {{{2, 33}, {2, 35001}}}},
      {"unique", {{{70001}}}},
  };
  nd::set_cpu_threads(3);
  std::uint64_t seed = 0;
  for (const auto& [op, sample] : samples) {
    for (const DType dtype : {op == "bincount" ? DType::int32 : DType::float32, DType::int8}) {
      const Trial trial(cases_of(op), sample, dtype, Layout::c, seed += 3);
      trial.check_by_name();
      trial.check_in_place();
    }
  }
}

TEST_CASE_METHOD(OnCpu, "threads that share a join give the reference's answer", "[cpu][threads][concat]") {
  const std::pair<std::string, Sample> samples[] = {
      {"concat", {{{9001, 3}, {9001, 0}, {9001, 1}, {9001, 9}}, {{"axis", 1}}}},
      {"concat", {{{5}, {70001}, {0}, {20000}, {9000}}, {}, DType::float64}},
      {"pad", {{{3, 40, 30, 29}}, {{"before", {1, 0, 2, 1}}, {"after", {0, 2, 1, 1}}, {"value", 7}}}},
      {"pad", {{{2, 40001}}, {{"before", {0, 2}}, {"after", {1, 1}}}}},
      {"stack", {{{35001}, {35001}}, {{"axis", 1}}}},
  };
  nd::set_cpu_threads(3);
  for (const auto& [op, sample] : samples) {
    for (const DType dtype : {DType::uint8, DType::float32})
      Trial(cases_of(op), sample, dtype, Layout::c, 1).check_into(Layout::padded);
  }
}

TEST_CASE_METHOD(OnCpu, "a large map of transposed inputs gives the reference's answer", "[cpu][threads][subtract]") {
  nd::set_cpu_threads(3);
  for (const Sample& sample : {Sample{{{601, 131}, {601, 131}}}, Sample{{{35, 2001}, {2001}}}}) {
    for (const DType dtype : {DType::uint8, DType::float16, DType::float64}) {
      const Trial trial(cases_of("subtract"), sample, dtype, Layout::fortran, 1);
      trial.check_by_name();
      trial.check_into(Layout::sliced);
    }
  }
}

TEST_CASE_METHOD(OnCpu, "scatter_add's sums do not depend on the number of threads", "[cpu][threads][indices]") {
  for (const std::int64_t width : {1, 40}) {
    const std::int64_t count = 400000 / width;
    const nd::NDArray values = nd::random_normal({.shape = {count, width}, .seed = 1, .dtype = DType::float64});
    const nd::NDArray indices = nd::random_integers({.shape = {count}, .seed = 2, .high = 500});
    const nd::Arrays inputs{values[nd::Range{.stop = 500}], indices, values};
    nd::set_cpu_threads(1);
    const nd::Arrays alone = nd::execute("scatter_add", inputs);
    nd::set_cpu_threads(5);
    CHECK(same_bits(nd::execute("scatter_add", inputs), alone));
  }
}

TEST_CASE_METHOD(OnCpu, "ndops's own matrix products do not depend on the number of threads",
                 "[cpu][threads][matmul]") {
  const std::pair<nd::Shape, nd::Shape> shapes[] = {
      {{901, 301}, {301}}, {{301}, {301, 901}}, {{9001, 3, 3}, {9001, 3, 3}}};
  for (const auto& [left, right] : shapes) {
    const nd::Arrays inputs{nd::random_normal({.shape = left, .seed = 1}),
                            nd::random_normal({.shape = right, .seed = 2})};
    nd::set_cpu_threads(1);
    const nd::Arrays alone = nd::execute("matmul", inputs);
    nd::set_cpu_threads(5);
    CHECK(same_bits(nd::execute("matmul", inputs), alone));
  }
}

TEST_CASE_METHOD(OnCpu, "each of the CPU's matrix products gives the reference's answer", "[cpu][matmul]") {
  const Sample samples[] = {{{{19, 75}, {75}}},       {{{21}, {21, 2100}}},   {{{3, 97}, {97, 30}}},
                            {{{5, 3, 3}, {5, 3, 3}}}, {{{40, 12}, {12, 19}}}, {{{2, 1, 33, 35}, {2, 35, 17}}},
                            {{{3, 64}, {64, 290}}}};
  std::uint64_t seed = 0;
  for (const Sample& sample : samples) {
    for (const DType dtype : {DType::bfloat16, DType::float16, DType::float32, DType::float64}) {
      for (const Layout layout : {Layout::c, Layout::fortran, Layout::broadcast}) {
        const Trial trial(cases_of("matmul"), sample, dtype, layout, ++seed / 2);
        trial.check_by_name();
        trial.check_into(Layout::fortran);
      }
    }
  }
}

TEST_CASE_METHOD(OnCpu, "a product of bfloat16 matrices keeps subnormal factors and terms", "[cpu][matmul]") {
  const auto filled = [](int exponent) {
    return nd::full({.shape = {128, 128}, .value = std::ldexp(1.0, exponent), .dtype = DType::bfloat16});
  };
  for (const auto& [a, b] : {std::pair{-130, 100}, {100, -130}, {-65, -65}, {-56, -56}}) {
    CHECK(nd::matmul(filled(a), filled(b)).to_vector<float>() == filled(a + b + 7).to_vector<float>());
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
