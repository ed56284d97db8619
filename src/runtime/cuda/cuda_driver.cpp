#include <map>
#include <mutex>
#include <utility>

#include "shape/fail.hpp"
#include "src/memory/cuda/device_pool.hpp"
#include "src/runtime/cuda/check.hpp"
#include "src/runtime/driver.hpp"

namespace ndops::detail {
namespace {

class CudaEvent final : public Event {
 public:
  CudaEvent() { check_cuda(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "creating an event"); }
  ~CudaEvent() override { cudaEventDestroy(event_); }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;

  cudaEvent_t record(StreamHandle stream) {
    check_cuda(cudaEventRecord(event_, stream), "recording an event");
    return event_;
  }
  void wait() override { check_cuda(cudaEventSynchronize(event_), "waiting for the GPU"); }

 private:
  cudaEvent_t event_ = nullptr;
};

int current_device() {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "finding the current device");
  return device;
}

class CudaDriver final : public Driver {
 public:
  int device_count() override {
    static const int kCount = [] {
      int count = 0;
      if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
      cudaGetLastError();
      return 0;
    }();
    return kCount;
  }

  int make_current(int device) override {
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

  void order_after(StreamHandle waiter, StreamHandle leader) override {
    CudaEvent event;
    check_cuda(cudaStreamWaitEvent(waiter, event.record(leader)), "ordering two streams");
  }

  std::unique_ptr<Event> mark(StreamHandle stream) override {
    auto event = std::make_unique<CudaEvent>();
    event->record(stream);
    return event;
  }

  bool is_idle(StreamHandle stream) override { return cudaStreamQuery(stream) == cudaSuccess; }

  // Pinning is slow, so small blocks are cut from pages.
  void* allocate_mapped(std::size_t bytes) override {
    constexpr std::size_t kPageBytes = 1 << 16;
    const std::scoped_lock lock(mutex_);
    if (std::align(alignof(std::max_align_t), bytes, page_, page_left_) == nullptr) {
      const std::size_t size = std::max(bytes, kPageBytes);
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
    if (!pool) pool = std::make_shared<DevicePool>(device);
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
