#include <map>
#include <mutex>
#include <utility>

#include "shape/fail.hpp"
#include "src/memory/cuda/allocators.hpp"
#include "src/memory/cuda/device_pool.hpp"
#include "src/memory/cuda/transfers.hpp"
#include "src/runtime/cuda/current.hpp"
#include "src/runtime/cuda/device.hpp"
#include "src/runtime/cuda/executable.hpp"
#include "src/runtime/cuda/move_faults.hpp"
#include "src/runtime/cuda/status.hpp"
#include "src/runtime/fork.hpp"

namespace ndops::detail {
namespace {

struct Census {
  int devices = 0;
  cudaError_t status = cudaSuccess;
  /// 0 if there is no driver.
  int driver_version = 0;
};

/// Starts CUDA.
const Census& census() {
  static const Census kCensus = [] {
    watch_for_forks();
    Census found;
    found.status = cudaGetDeviceCount(&found.devices);
    if (found.status != cudaSuccess) found.devices = 0;
    cudaDriverGetVersion(&found.driver_version);
    cudaGetLastError();
    return found;
  }();
  return kCensus;
}

int attribute_of(int device, cudaDeviceAttr which) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, which, device), "reading a device's attributes");
  return value;
}

class CudaDriver final : public Driver {
 public:
  int device_count() override { return census().devices; }

  // Without a driver, the runtime says that it is too old. A stub library is what toolkits have for linking.
  bool is_absent() override {
    const auto& [devices, status, driver_version] = census();
    return devices == 0 && (status == cudaSuccess || status == cudaErrorNoDevice || status == cudaErrorStubLibrary ||
                            (status == cudaErrorInsufficientDriver && driver_version == 0));
  }

  void check_usable() override {
    const auto& [devices, status, driver_version] = census();
    if (devices > 0) return refuse_forked_child();
    const char* name = cudaGetErrorName(status);
    if (is_absent()) fail<DeviceError>("CUDA was asked for, but there is no GPU with a driver ({})", name);
    if (status == cudaErrorInsufficientDriver) {
      fail<DeviceError>("CUDA cannot start: the driver is for CUDA {}.{}, and ndops needs {} or newer ({})",
                        driver_version / 1000, driver_version % 1000 / 10, CUDART_VERSION / 1000, name);
    }
    // That is the error if other code started CUDA before a fork.
    const char* hint =
        status == cudaErrorInitializationError ? ", as in a process that was forked after CUDA started" : "";
    fail<DeviceError>("CUDA cannot start{}: {} ({})", hint, cudaGetErrorString(status), name);
  }

  bool enter(int device) override { return push_device(device); }
  void leave() noexcept override { pop_device(); }

  std::size_t memory_bytes() override {
    const OutsideCapture outside;
    std::size_t free = 0, total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "starting a GPU");
    return total;
  }

  std::shared_ptr<StreamCache> default_memory() override { return state().pool; }

  StreamHandle create_stream(StreamKind kind) override {
    const OutsideCapture outside;
    StreamHandle stream = nullptr;
    const unsigned flags = kind == StreamKind::blocking ? cudaStreamDefault : cudaStreamNonBlocking;
    check_cuda(cudaStreamCreateWithFlags(&stream, flags), "creating a stream");
    return stream;
  }

  void release_stream(StreamHandle stream, bool owned) noexcept override {
    const OutsideCapture outside;
    ignoring_errors([&] { state().pool->forget(stream); });
    if (owned) cudaStreamDestroy(stream);
  }

  std::shared_ptr<Event> record_event(StreamHandle stream) override { return std::make_shared<CudaEvent>(stream); }

  bool is_idle(StreamHandle stream) override {
    const OutsideCapture outside;
    return is_ready(cudaStreamQuery(stream));
  }

  // Relaxed, so that this thread can still allocate, and other threads are not restricted at all.
  void begin_capture(StreamHandle stream) override {
    const OutsideCapture outside;
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "starting a capture");
  }

  std::unique_ptr<Executable> end_capture(StreamHandle stream) override {
    const OutsideCapture outside;
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamEndCapture(stream, &graph), "capturing a graph");
    return make_executable(graph);
  }

  bool is_capturing(StreamHandle stream) override {
    refuse_forked_child();
    return is_being_captured(stream);
  }

  void call_outside_capture(const std::function<void()>& code) override {
    const OutsideCapture outside;
    code();
  }

  // Pinning is slow, so small blocks are cut from pages.
  void* allocate_mapped(std::size_t bytes) override {
    constexpr std::size_t kPageBytes = 1 << 16;
    const std::scoped_lock lock(page_mutex_);
    if (std::align(alignof(std::max_align_t), bytes, page_, page_left_) == nullptr) {
      const std::size_t size = std::max(bytes, kPageBytes);
      const OutsideCapture outside;
      check_cuda(cudaHostAlloc(&page_, size, cudaHostAllocMapped | cudaHostAllocPortable), "pinning host memory");
      page_left_ = size;
    }
    page_left_ -= bytes;
    return std::exchange(page_, static_cast<std::byte*>(page_) + bytes);
  }

  void move_faults(std::span<DataFault* const> to, DataFault* from, StreamHandle stream) override {
    launch_move_faults(to, from, stream);
  }

  SourceUse upload(void* target, const void* source, std::size_t bytes, StreamHandle stream,
                   SourceUse allowed) override {
    return state().transfers.upload(target, source, bytes, stream, allowed);
  }

  void download(void* target, const void* source, std::size_t bytes, std::optional<StreamHandle> after) override {
    state().transfers.download(target, source, bytes, after);
  }

  void check_launches() override { check_cuda(cudaGetLastError(), "launching a kernel"); }

 private:
  struct DeviceState {
    std::shared_ptr<DevicePool> pool;
    Transfers transfers;
  };

  /// That of the current device.
  DeviceState& state() {
    const int device = current_device();
    const std::scoped_lock lock(mutex_);
    DeviceState& state = states_[device];
    if (!state.pool) {
      state.pool = start(device);
      state.transfers.warm_up();
    }
    return state;
  }

  std::shared_ptr<DevicePool> start(int device) {
    const OutsideCapture outside;
    if (!can_load_kernels()) {
      const int architecture = 10 * attribute_of(device, cudaDevAttrComputeCapabilityMajor) +
                               attribute_of(device, cudaDevAttrComputeCapabilityMinor);
      fail<DeviceError>("this build of ndops has no code for cuda:{}, which is sm_{}; {}", device, architecture,
                        architecture < kOldestArchitecture ? "the oldest that it supports is sm_75"
                                                           : text("build it with CUDAARCHS={}", architecture));
    }
    const bool has_pools = attribute_of(device, cudaDevAttrMemoryPoolsSupported) != 0;
    return std::make_shared<DevicePool>(device, memory_bytes(),
                                        has_pools ? make_cuda_pool(device) : make_malloc_cache(),
                                        create_stream(StreamKind::non_blocking));
  }

  static constexpr int kOldestArchitecture = 75;

  std::mutex mutex_, page_mutex_;
  std::map<int, DeviceState> states_;
  void* page_ = nullptr;
  std::size_t page_left_ = 0;
};

}  // namespace

void throw_cuda_error(cudaError_t status, const char* doing) {
  cudaGetLastError();  // so that the next launch is not blamed for it
  fail<DeviceError>("CUDA failed while {}: {} ({})", doing, cudaGetErrorString(status), cudaGetErrorName(status));
}

const std::shared_ptr<Driver>& cuda_driver() {
  // Never destroyed: global arrays may outlive it.
  static const auto* const kDriver = new std::shared_ptr<Driver>(std::make_shared<CudaDriver>());
  return *kDriver;
}

}  // namespace ndops::detail
