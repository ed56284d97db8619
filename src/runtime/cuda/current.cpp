#include "src/runtime/cuda/current.hpp"

#include <cuda.h>

#include <map>
#include <mutex>

#include "shape/fail.hpp"
#include "src/runtime/cuda/device.hpp"
#include "src/runtime/fork.hpp"

namespace ndops::detail {
namespace {

/// The driver's functions come through the runtime, so that the library loads on a machine with no driver.
template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned kVersion = 12000;
  void* function = nullptr;
  check_cuda(cudaGetDriverEntryPointByVersion(name, &function, kVersion, cudaEnableDefault), "loading the driver");
  if (function == nullptr) fail<DeviceError>("the CUDA driver lacks {}", name);
  return reinterpret_cast<Function*>(function);
}

class PrimaryContexts {
 public:
  static PrimaryContexts& instance() {
    static auto* const kInstance = new PrimaryContexts;  // never destroyed: global arrays may outlive it
    return *kInstance;
  }

  void push(int device) { check(push_(context_of(device))); }
  void pop() const noexcept {
    CUcontext popped = nullptr;
    pop_(&popped);
  }

 private:
  // The driver and the runtime number their errors alike.
  static void check(CUresult status) { check_cuda(static_cast<cudaError_t>(status), "choosing a device"); }

  CUcontext context_of(int index) {
    const std::scoped_lock lock(mutex_);
    CUcontext& context = contexts_[index];
    if (context == nullptr) {
      CUdevice device = 0;
      check(get_device_(&device, index));
      check(retain_(&context, device));
    }
    return context;
  }

  decltype(&cuDeviceGet) get_device_ = driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(&cuDevicePrimaryCtxRetain) retain_ =
      driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxPushCurrent) push_ = driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent");
  decltype(&cuCtxPopCurrent) pop_ = driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent");
  std::mutex mutex_;
  std::map<int, CUcontext> contexts_;
};

}  // namespace

bool push_device(int device) {
  refuse_forked_child();
  if (current_device() == device) return false;
  PrimaryContexts::instance().push(device);
  return true;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the push made the instance
void pop_device() noexcept { PrimaryContexts::instance().pop(); }

}  // namespace ndops::detail
