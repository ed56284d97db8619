// Launching kernels, and what the device allows.
#pragma once

#include <cuda_runtime.h>

#include "ops/element/arithmetic.hpp"
#include "ops/engine/backend.hpp"
#include "src/runtime/cuda/check.hpp"

namespace ndops::detail {

struct DeviceLimits {
  int multiprocessors;
  /// The most that one block can have.
  int shared_bytes;
  /// Whether its kernels have the instructions of mma.cuh. A new GPU may run code that was compiled for an old one.
  bool has_mma;
};
/// Those of the current device.
const DeviceLimits& device_limits();

struct Grid {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;
};

/// Checks the grid, and lets the kernel have its shared memory.
cudaLaunchConfig_t launch_config(const void* kernel, Grid grid, StreamHandle stream);

template <class... Parameters>
void launch_kernel(Cuda launch, void (*kernel)(Parameters...), Grid grid,
                   const std::type_identity_t<Parameters>&... arguments) {
  if (grid.blocks == 0) return;
  const cudaLaunchConfig_t config = launch_config(reinterpret_cast<const void*>(kernel), grid, launch->stream());
  check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

template <class T>
T* zeroed_scratch(Cuda launch, std::int64_t count) {
  T* memory = launch->scratch<T>(count);
  check_cuda(cudaMemsetAsync(memory, 0, count * sizeof(T), launch->stream()), "clearing scratch memory");
  return memory;
}

/// Waits for the stream, and returns a value that its work has written.
template <class T>
T read_back(Cuda launch, const T* value) {
  T result{};
  launch->read_back(&result, value, sizeof(T));
  return result;
}

alignas(16) extern __shared__ std::byte dynamic_shared_bytes[];

template <class T>
__device__ __forceinline__ T* dynamic_shared() {
  return reinterpret_cast<T*>(dynamic_shared_bytes);
}

/// This thread's number in a one-dimensional grid.
__device__ __forceinline__ std::int64_t thread_in_grid() {
  return static_cast<std::int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

}  // namespace ndops::detail
