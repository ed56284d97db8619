#include "tests/support/checks.hpp"
#include "tests/support/simulated_gpu.hpp"

namespace tests {
namespace {

TEST_CASE("a trace has each op's shapes, device, time and depth") {
  const nd::ContextScope on_cpu(nd::Context::cpu());
  const nd::NDArray x = counting({2, 3});
  std::vector<std::string> lines;
  {
    const nd::TraceScope trace([&](const nd::TraceEvent& event) {
      CHECK(event.seconds > 0);
      lines.push_back(to_string(event));
      nd::reduce_sum(event.outputs[0]);
    });
    nd::top_k(x, {.k = 1});
    CHECK_THROWS_AS(nd::top_k(x, {.k = 9}), nd::ArgumentError);
    nd::cumsum(x, {.dtype = DType::float32});
  }
  std::ignore = nd::sort(x);
  REQUIRE(lines.size() == 3);
  CHECK(lines[0].starts_with("top_k(int64 [2, 3]) -> int64 [2, 1], int64 [2, 1] on cpu in "));
  CHECK(lines[1].starts_with("  assign(int64 [2, 3]) -> float32 [2, 3]"));
  CHECK(lines[2].starts_with("cumsum("));
}

TEST_CASE("a trace times an op until the GPU has finished it") {
  SimulatedGpu driver;
  const nd::Context context = driver.context();
  int events = 0;
  const nd::TraceScope trace([&](const nd::TraceEvent& event) {
    CHECK(event.device == nd::Device::cuda());
    CHECK(driver.is_idle(context.stream()));
    ++events;
  });
  SimulatedGpu::increment(counting({2}), {.context = context});
  CHECK(events == 1);
}

}  // namespace
}  // namespace tests
