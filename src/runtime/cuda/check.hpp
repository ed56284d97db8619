#pragma once

#include <cuda_runtime_api.h>

namespace ndops::detail {

[[noreturn]] void throw_cuda_error(cudaError_t status, const char* doing);

/// Throws DeviceError if a CUDA call failed. `doing` completes "CUDA failed while ...".
inline void check_cuda(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) throw_cuda_error(status, doing);
}

}  // namespace ndops::detail
