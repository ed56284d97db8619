#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <memory>

#include "tests/support/checks.hpp"

namespace tests {

/// What `work` queues on the stream, captured in CUDA's strictest mode.
inline std::shared_ptr<CUgraph_st> captured_graph(cudaStream_t stream, const std::function<void()>& work) {
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_NOTHROW(work());
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  return {graph, cudaGraphDestroy};
}

}  // namespace tests
