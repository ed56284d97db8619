#include <ndops/context.hpp>

#include "shape/fail.hpp"
#include "src/runtime/cuda/status.hpp"
#include "src/runtime/driver.hpp"

namespace ndops {

using namespace detail;

std::string cuda_device_description(int index) {
  detail::cuda_driver()->check_usable();
  cudaDeviceProp device{};
  detail::check_cuda(cudaGetDeviceProperties(&device, index), "reading a device's properties");
  return text("{}, sm_{}{}, {} GiB", static_cast<const char*>(device.name), device.major, device.minor,
              device.totalGlobalMem >> 30);
}

std::string_view cuda_architectures() { return NDOPS_CUDA_ARCHITECTURES; }

}  // namespace ndops
