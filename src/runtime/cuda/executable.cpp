#include "src/runtime/cuda/executable.hpp"

#include "src/runtime/cuda/current.hpp"
#include "src/runtime/cuda/device.hpp"

namespace ndops::detail {
namespace {

class CudaExecutable final : public Executable {
 public:
  explicit CudaExecutable(cudaGraph_t graph) : graph_(graph) {}
  ~CudaExecutable() override {
    ignoring_errors([&] {
      const HostCalls scope(device_);
      if (executable_ != nullptr) cudaGraphExecDestroy(executable_);  // launches that are queued still run
      cudaGraphDestroy(graph_);
    });
  }
  CudaExecutable(const CudaExecutable&) = delete;
  CudaExecutable& operator=(const CudaExecutable&) = delete;

  void instantiate() { check_cuda(cudaGraphInstantiate(&executable_, graph_), "preparing a graph"); }

  void launch(StreamHandle stream) override {
    const OutsideCapture outside;
    if (is_being_captured(stream)) return add_to_capture(stream);
    check_cuda(cudaGraphLaunch(executable_, stream), "launching a graph");
  }

 private:
  // CUDA cannot capture a graph's launch, so the graph becomes a child of the one that is being captured.
  void add_to_capture(StreamHandle stream) const {
    constexpr const char* kDoing = "adding a graph to a capture";
    cudaStreamCaptureStatus status{};
    cudaGraph_t parent = nullptr;
    const cudaGraphNode_t* earlier = nullptr;
    std::size_t count = 0;
    check_cuda(cudaStreamGetCaptureInfo(stream, &status, nullptr, &parent, &earlier, nullptr, &count), kDoing);
    cudaGraphNode_t child = nullptr;
    check_cuda(cudaGraphAddChildGraphNode(&child, parent, earlier, count, graph_), kDoing);
    check_cuda(cudaStreamUpdateCaptureDependencies(stream, &child, nullptr, 1, cudaStreamSetCaptureDependencies),
               kDoing);
  }

  int device_ = current_device();
  cudaGraph_t graph_;
  cudaGraphExec_t executable_ = nullptr;
};

}  // namespace

std::unique_ptr<Executable> make_executable(cudaGraph_t graph) {
  auto executable = std::make_unique<CudaExecutable>(graph);
  executable->instantiate();
  return executable;
}

}  // namespace ndops::detail
