// What ops put on a stream. Capturing them in a graph counts their launches, and fails if one waits for the GPU.
#include <cuda_runtime_api.h>

#include "docs/examples/sampling.hpp"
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
    nd::Arrays inputs;
    for (const Extents& shape : sample.shapes) {
      const bool floats = op.inputs[std::min(inputs.size(), op.inputs.size() - 1)].dtypes.contains(DType::float32);
      inputs.push_back(to_array(blank(shape, floats ? DType::float32 : DType::int32)));
      upload(inputs.back());
    }
    CHECK(launches_of([&] { nd::execute(cases.op, inputs, sample.attributes); }) > 0);
  }
}

TEST_CASE("the sampling example does not wait for the GPU", "[gpu][launches]") {
  const nd::ContextScope scope(gpu());
  const nd::NDArray logits = nd::zeros({.shape = {4, 151936}, .dtype = DType::bfloat16});
  const nd::NDArray draws = nd::zeros({.shape = {4}});
  CHECK(launches_of([&] { examples::sample_tokens(logits, draws, 50, 0.9); }) > 0);
}

}  // namespace
}  // namespace tests
