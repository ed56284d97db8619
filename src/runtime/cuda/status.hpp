// The statuses that mean something other than a failure of the device.
#pragma once

#include <cstddef>
#include <ndops/error.hpp>

#include "src/runtime/cuda/check.hpp"

namespace ndops::detail {

/// The answer of a query of a stream or an event.
inline bool is_ready(cudaError_t status) {
  if (status != cudaErrorNotReady) check_cuda(status, "asking whether the GPU has finished");
  return status == cudaSuccess;
}

/// Throws OutOfMemoryError, or DeviceError, if an allocation failed.
inline void check_allocation(cudaError_t status, std::size_t bytes) {
  if (status != cudaErrorMemoryAllocation) return check_cuda(status, "allocating memory");
  cudaGetLastError();
  throw OutOfMemoryError(bytes, "GPU");
}

}  // namespace ndops::detail
