#include <cuda_runtime.h>

#include <algorithm>

#include "src/runtime/cuda/check.hpp"
#include "src/runtime/cuda/move_faults.hpp"

namespace ndops::detail {
namespace {

constexpr std::size_t kSlotsPerLaunch = 64;

struct Targets {
  DataFault* slots[kSlotsPerLaunch];
};

// A conditional scatter, with a thread for each slot. The targets are host memory, which a good replay never touches.
__global__ void move_faults(const __grid_constant__ Targets to, DataFault* from) {
  DataFault *target = to.slots[threadIdx.x], &source = from[threadIdx.x];
  if (target != nullptr && source.op != nullptr) *target = source;
  source.op = nullptr;
}

}  // namespace

void launch_move_faults(std::span<DataFault* const> to, DataFault* from, StreamHandle stream) {
  for (std::size_t first = 0; first < to.size(); first += kSlotsPerLaunch) {
    const std::size_t count = std::min(kSlotsPerLaunch, to.size() - first);
    Targets targets{};
    std::copy_n(to.begin() + first, count, targets.slots);
    move_faults<<<1, count, 0, stream>>>(targets, from + first);
    check_cuda(cudaGetLastError(), "launching a kernel");
  }
}

bool can_load_kernels() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, move_faults);
  if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction) {
    check_cuda(status, "loading a kernel");
  }
  cudaGetLastError();
  return status == cudaSuccess;
}

}  // namespace ndops::detail
