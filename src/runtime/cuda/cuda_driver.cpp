#include <map>
#include <mutex>
#include <utility>

#include "shape/fail.hpp"
#include "src/memory/cuda/device_pool.hpp"
#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/device.hpp"
#include "src/runtime/cuda/event.hpp"
#include "src/runtime/cuda/fork.hpp"
#include "src/runtime/driver.hpp"

namespace ndops::detail {
namespace {

class CudaExecutable final : public Executable {
 public:
  explicit CudaExecutable(cudaGraph_t graph) {
    const cudaError_t status = cudaGraphInstantiate(&executable_, graph);
    cudaGraphDestroy(graph);
    check_cuda(status, "preparing a graph");
  }
  ~CudaExecutable() override {
    if (!is_forked_child()) cudaGraphExecDestroy(executable_);  // launches that are queued still run
  }
  CudaExecutable(const CudaExecutable&) = delete;
  CudaExecutable& operator=(const CudaExecutable&) = delete;

  void launch(StreamHandle stream) override { check_cuda(cudaGraphLaunch(executable_, stream), "launching a graph"); }

 private:
  cudaGraphExec_t executable_ = nullptr;
};

struct Census {
  int devices = 0;
  cudaError_t status = cudaSuccess;
};

/// Starts CUDA.
const Census& census() {
  static const Census kCensus = [] {
    watch_for_forks();
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    cudaGetLastError();
    return Census{status == cudaSuccess ? count : 0, status};
  }();
  return kCensus;
}

class CudaDriver final : public Driver {
 public:
  int device_count() override { return census().devices; }

  void check_usable() override {
    if (census().devices > 0) return refuse_forked_child();
    // That is the error if other code started CUDA before a fork.
    const bool may_be_forked = census().status == cudaErrorInitializationError;
    fail<DeviceError>("CUDA was asked for, but {} ({})",
                      may_be_forked ? "it cannot start, as in a process that was forked after CUDA started"
                                    : "there is no GPU with a working driver",
                      cudaGetErrorName(census().status));
  }

  int make_current(int device) override {
    refuse_forked_child();
    const int outer = current_device();
    if (outer != device) check_cuda(cudaSetDevice(device), "choosing a device");
    return outer;
  }

  std::shared_ptr<MemoryResource> default_memory(int device) override { return pool(device); }

  StreamHandle create_stream() override {
    StreamHandle stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    return stream;
  }

  void release_stream(StreamHandle stream, bool owned) noexcept override {
    ignoring_errors([&] { pool(current_device())->forget(stream); });
    if (owned) cudaStreamDestroy(stream);
  }

  void order_after(StreamHandle waiter, StreamHandle leader) override { CudaEvent(leader).make_wait(waiter); }
  std::unique_ptr<Event> mark(StreamHandle stream) override { return std::make_unique<CudaEvent>(stream); }

  bool is_idle(StreamHandle stream) override {
    const OutsideCapture outside;
    return cudaStreamQuery(stream) == cudaSuccess;
  }

  // Relaxed, so that this thread can still allocate, and other threads are not restricted at all.
  void begin_capture(StreamHandle stream) override {
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "starting a capture");
  }

  std::unique_ptr<Executable> end_capture(StreamHandle stream) override {
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamEndCapture(stream, &graph), "capturing a graph");
    return std::make_unique<CudaExecutable>(graph);
  }

  bool is_capturing(StreamHandle stream) override {
    refuse_forked_child();
    return is_being_captured(stream);
  }

  // Pinning is slow, so small blocks are cut from pages.
  void* allocate_mapped(std::size_t bytes) override {
    constexpr std::size_t kPageBytes = 1 << 16;
    const std::scoped_lock lock(mutex_);
    if (std::align(alignof(std::max_align_t), bytes, page_, page_left_) == nullptr) {
      const std::size_t size = std::max(bytes, kPageBytes);
      const OutsideCapture outside;
      check_cuda(cudaHostAlloc(&page_, size, cudaHostAllocMapped | cudaHostAllocPortable), "pinning host memory");
      page_left_ = size;
    }
    page_left_ -= bytes;
    return std::exchange(page_, static_cast<std::byte*>(page_) + bytes);
  }

  void copy(void* target, const void* source, std::size_t bytes, StreamHandle stream) override {
    check_cuda(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream), "copying between host and GPU");
  }

  void check_launches() override { check_cuda(cudaGetLastError(), "launching a kernel"); }

 private:
  std::shared_ptr<DevicePool> pool(int device) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<DevicePool>& pool = pools_[device];
    if (!pool) {
      const DeviceScope scope(*this, device);
      const OutsideCapture outside;
      pool = std::make_shared<DevicePool>(device, create_stream());
    }
    return pool;
  }

  std::mutex mutex_;
  std::map<int, std::shared_ptr<DevicePool>> pools_;
  void* page_ = nullptr;
  std::size_t page_left_ = 0;
};

}  // namespace

void throw_cuda_error(cudaError_t status, const char* doing) {
  cudaGetLastError();  // so that the next launch is not blamed for it
  fail<DeviceError>("CUDA failed while {}: {} ({})", doing, cudaGetErrorString(status), cudaGetErrorName(status));
}

Driver* cuda_driver() {
  static auto* const kDriver = new CudaDriver;  // never destroyed: global arrays may outlive it
  return kDriver;
}

}  // namespace ndops::detail
