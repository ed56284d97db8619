// Ops in a capture that the caller begins, in CUDA's strictest mode.
#include "tests/cuda/capture.hpp"

#include <cuda_runtime_api.h>

#include <thread>

#include "tests/ops/trial.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

using Executable = std::shared_ptr<CUgraphExec_st>;

Executable capture(cudaStream_t stream, const std::function<void()>& work) {
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaGraphInstantiate(&executable, captured_graph(stream, work).get()) == cudaSuccess);
  return {executable, cudaGraphExecDestroy};
}

nd::Graph::Work record_by_hand(const nd::Arrays& used, const nd::Graph::Work& work) {
  const cudaStream_t stream = nd::Context::current().stream();
  for (const nd::NDArray& array : used) upload(array);
  nd::Arrays results;
  const Executable executable = capture(stream, [&] { results = work(); });
  return [=] {
    for (const nd::NDArray& array : used) upload(array);
    REQUIRE(cudaGraphLaunch(executable.get(), stream) == cudaSuccess);
    return results;
  };
}

TEST_CASE("every op of a fixed output size can be in the caller's capture, and run on new data", "[gpu][graph]") {
  const nd::ContextScope scope(gpu().with_new_stream());
  for (const OpCases& cases : all_cases()) {
    if (nd::describe(cases.op).waits) continue;
    for (const Samples& samples : {cases.samples, cases.large}) {
      if (samples.empty()) continue;
      Trial(cases, samples[0], dtypes_of(cases.op).back(), Layout::c, 1).check_replayed(record_by_hand);
    }
  }
}

TEST_CASE("a refusal leaves the caller's capture good, and numbers need no upload", "[gpu][graph]") {
  const nd::ContextScope scope(gpu());
  const nd::NDArray x = nd::arange({.stop = 4}), on_host = counting({4}), step = nd::NDArray::scalar(1);
  const nd::NDArray out = nd::zeros({.shape = {4}, .dtype = DType::int64});
  const nd::ContextScope on_another_stream(gpu().with_new_stream());
  cudaStream_t stream = nd::Context::current().stream();
  const Executable executable = capture(stream, [&] {
    CHECK_THROWS_AS(x + on_host, nd::CaptureError);
    CHECK_THROWS_AS(x + step, nd::CaptureError);
    CHECK_THROWS_AS(nd::unique(x), nd::CaptureError);
    CHECK_THROWS_AS(nd::reduce_sum(x).item<int>(), nd::CaptureError);
    const nd::TraceScope trace([](const nd::TraceEvent&) {});
    out += nd::scatter_add(nd::put_along_axis(x * 2, x[nd::Range{0, 1}], 7), x, 1);
  });
  for (int i = 0; i < 3; ++i) REQUIRE(cudaGraphLaunch(executable.get(), stream) == cudaSuccess);
  CHECK(ints(out) == Ints{24, 9, 15, 21});
}

TEST_CASE("contexts on the caller's stream may come and go in its capture", "[gpu][graph]") {
  const nd::ContextScope scope(gpu().with_new_stream());
  cudaStream_t stream = nd::Context::current().stream();
  const nd::NDArray x = nd::arange({.stop = 4}), out = nd::zeros({.shape = {4}, .dtype = DType::int64});
  const Executable executable = capture(stream, [&] {
    const nd::NDArray sums = nd::cumsum(x, {}, {.context = gpu().with_stream(stream)});
    nd::add(out, sums, {}, {.out = {out}, .context = gpu().with_stream(stream)});
  });
  // If the block of `sums` had been freed, one of these would get it.
  nd::Arrays others;
  for (int i = 0; i < 50; ++i) others.push_back(x * 0);
  for (int i = 0; i < 2; ++i) REQUIRE(cudaGraphLaunch(executable.get(), stream) == cudaSuccess);
  nd::Context::current().synchronize();
  CHECK(ints(out) == Ints{0, 2, 6, 12});
  CHECK(nd::count_nonzero(nd::stack(others)).item<int>() == 0);
}

TEST_CASE("a replay in the caller's capture is recorded", "[gpu][graph]") {
  const nd::ContextScope scope(gpu().with_new_stream());
  const nd::NDArray x = nd::arange({.stop = 3}), indices = nd::arange({.stop = 2});
  nd::Graph graph([=] { return nd::Arrays{nd::take(x += 1, indices)}; });
  graph.replay();
  nd::NDArray doubled;
  cudaStream_t stream = nd::Context::current().stream();
  const Executable executable = capture(stream, [&] { doubled = graph.replay()[0] * 2; });
  const auto launch = [&] { return cudaGraphLaunch(executable.get(), stream), ints(doubled); };
  CHECK(launch() == Ints{4, 6});
  indices.fill(3);
  CHECK_THROWS_AS(launch(), nd::IndexError);
  indices.fill(2);
  CHECK(launch() == Ints{12, 12});
}

TEST_CASE("nothing disturbs another thread's capture", "[gpu][graph]") {
  const nd::Context captured = gpu().with_new_stream();
  std::string error;
  capture(captured.stream(), [&] {
    std::thread([&] {
      error = message_of<nd::Error>([] {
        const nd::ContextScope scope(gpu().with_new_stream());
        const nd::NDArray x = counting({1000, 1000});
        to_string(nd::unique(x).values + nd::nonzero(x).extent(0));
        ints(nd::Graph([=] { return nd::Arrays{nd::take(x, x[0])}; }).replay()[0]);
        const nd::NDArray floats = nd::cast(x, {.dtype = DType::float32});
        to_string(nd::matmul(floats, floats));
        gpu().memory()->statistics();
        gpu().memory()->trim();
      });
    }).join();
  });
  CHECK(error == "nothing was thrown");
}

TEST_CASE("the temporaries of the caller's graph stay allocated for as long as it lives", "[gpu][graph]") {
  constexpr std::size_t kBytes = 32 << 20;
  const nd::ContextScope scope(gpu().with_new_stream());
  const auto used = [&memory = *gpu().memory()] {
    memory.trim();
    return memory.statistics().used_bytes;
  };
  const std::size_t before = used();
  Executable executable =
      capture(nd::Context::current().stream(), [] { nd::zeros({.shape = {kBytes}, .dtype = DType::int8}); });
  CHECK(used() > before + kBytes / 2);
  executable.reset();
  // CUDA says so from a thread of its own.
  for (int i = 0; i < 500 && used() > before; ++i) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  CHECK(used() <= before);
}

}  // namespace
}  // namespace tests
