// What ops put on a stream. Capturing them in a graph counts their launches, and fails if one waits for the GPU.
#include <cuda_runtime_api.h>

#include "tests/cuda/capture.hpp"
#include "tests/ops/trial.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

std::size_t launches_of(const std::function<void()>& call) {
  const nd::Context context = nd::Context::current().with_new_stream();
  const nd::ContextScope scope(context);
  call();  // uploads the inputs, and loads the kernels
  context.synchronize();

  const auto graph = captured_graph(context.stream(), call);
  std::size_t count = 0;
  cudaGraphGetNodes(graph.get(), nullptr, &count);
  std::vector<cudaGraphNode_t> nodes(count);
  cudaGraphGetNodes(graph.get(), nodes.data(), &count);
  std::erase_if(nodes, [](cudaGraphNode_t node) {
    cudaGraphNodeType type{};
    cudaGraphNodeGetType(node, &type);
    return type != cudaGraphNodeTypeKernel && type != cudaGraphNodeTypeMemset;
  });
  return nodes.size();
}

TEST_CASE("a small scan or sort is one launch", "[gpu][launches]") {
  const nd::ContextScope scope(gpu());
  for (const nd::Shape& shape : {nd::Shape{1024}, {32, 32}, {8, 16, 8}}) {
    for (std::int64_t axis = 0; axis < shape.size(); ++axis) {
      for (const char* op : {"cumsum", "cummax", "sort", "argsort"}) {
        INFO(op << ' ' << shape << ", axis " << axis);
        const nd::NDArray x = counting(shape);
        CHECK(launches_of([&] { nd::execute(op, {x}, {{"axis", axis}}); }) == 1);
      }
    }
  }
}

TEST_CASE("joining, padding, rolling and tiling are one launch each", "[gpu][launches]") {
  const nd::ContextScope scope(gpu());
  const nd::NDArray x = nd::zeros({4, 5, 6});
  for (const int count : {2, 500}) {
    for (const int axis : {0, -1}) {
      CHECK(launches_of([&] { nd::concat(nd::Arrays(count, x), {axis}); }) == 1);
      CHECK(launches_of([&] { nd::stack(nd::Arrays(count, x), {axis}); }) == 1);
    }
  }
  CHECK(launches_of([&] { nd::pad(x, {.before = {1}, .after = {2}}); }) == 1);
  CHECK(launches_of([&] { nd::roll(x, {.shift = 2, .axis = 1}); }) == 1);
  CHECK(launches_of([&] { nd::tile(x, {.repeats = {2, 1, 3}}); }) == 1);
}

TEST_CASE("no layout of a batch costs matmul a launch for each matrix", "[gpu][launches]") {
  const nd::ContextScope scope(gpu());
  for (const std::int64_t side : {4, 40}) {
    const nd::NDArray x = nd::zeros({200, side, side});
    CHECK(launches_of([&] { nd::matmul(x.flip(0), x); }) <= 4);
  }
}

TEST_CASE("no sort waits for the GPU, at any row count", "[gpu][launches]") {
  const nd::ContextScope scope(gpu());
  for (const nd::Shape& shape : {nd::Shape{1, 100000}, {500, 2000}, {501, 2000}, {501, 40000}, {5000, 20}}) {
    for (const DType dtype : {DType::uint8, DType::float32, DType::int64}) {
      INFO(shape << ' ' << dtype);
      const nd::NDArray x = nd::zeros({.shape = shape, .dtype = dtype});
      CHECK(launches_of([&] {
              std::ignore = nd::sort(x);
              nd::argsort(x, {.axis = 0});
              std::ignore = nd::sort_by_key(x, x);
              nd::top_k(x, {.k = 10});
            }) >= 4);
    }
  }
}

TEST_CASE("no op waits for the GPU, unless its output's size depends on the data", "[gpu][launches]") {
  const nd::ContextScope scope(gpu());
  for (const OpCases& cases : all_cases()) {
    const nd::OpInfo& op = nd::describe(cases.op);
    if (nd::describe(cases.op).waits || cases.large.empty() || op.needs_out) continue;
    INFO(cases.op);
    const Sample& sample = cases.large[0];
    const Trial trial(cases, sample, dtypes_of(cases.op).back(), Layout::c, 1);
    std::ranges::for_each(trial.inputs(), [](const nd::NDArray& input) { upload(input); });
    CHECK(launches_of([&] { nd::execute(cases.op, trial.inputs(), sample.attributes); }) > 0);
  }
}

}  // namespace
}  // namespace tests
