#include <mutex>
#include <ndops/error.hpp>
#include <set>

#include "ops/engine/cuda/launch.cuh"
#include "src/runtime/cuda/device.hpp"

namespace ndops::detail {
namespace {

// A kernel's limit is raised once, to all there is: threads that set it launch by launch would race.
void allow_all_shared_memory(const void* kernel) {
  static std::mutex mutex;
  static auto* const kRaised = new std::set<std::pair<int, const void*>>;  // ops may run while the process exits
  const std::pair key(current_device(), kernel);
  const std::scoped_lock lock(mutex);
  if (kRaised->contains(key)) return;
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
  const int bytes = device_limits().shared_bytes - static_cast<int>(attributes.sharedSizeBytes);
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), "loading a kernel");
  kRaised->insert(key);
}

__global__ void do_nothing() {}

/// The architecture, such as 90, for which the code that the current device runs was compiled.
int compiled_architecture() {
  cudaFuncAttributes compiled{};
  check_cuda(cudaFuncGetAttributes(&compiled, do_nothing), "loading a kernel");
  return compiled.ptxVersion;
}

}  // namespace

const DeviceLimits& device_limits() {
  thread_local int known_device = -1;
  thread_local DeviceLimits limits;
  if (const int device = current_device(); device != known_device) {
    const auto attribute = [&](cudaDeviceAttr which) {
      int value = 0;
      check_cuda(cudaDeviceGetAttribute(&value, which, device), "reading the device's limits");
      return value;
    };
    limits = {attribute(cudaDevAttrMultiProcessorCount), attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
              compiled_architecture() >= 80};
#ifdef NDOPS_MAX_SHARED_BYTES  // to try an older GPU's paths on a newer one
    limits.shared_bytes = std::min(limits.shared_bytes, NDOPS_MAX_SHARED_BYTES);
#endif
    known_device = device;
  }
  return limits;
}

cudaLaunchConfig_t launch_config(const void* kernel, Grid grid, StreamHandle stream) {
  if (grid.blocks > INT32_MAX) throw ShapeError("the array needs more than the 2^31 blocks that a launch can have");
  constexpr int kAlwaysAllowed = 16 << 10;  // 48 KB, less what a kernel may hold statically
  if (grid.shared_bytes > kAlwaysAllowed) allow_all_shared_memory(kernel);
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = stream;
  return config;
}

}  // namespace ndops::detail
