#pragma once

#include "src/runtime/cuda/check.hpp"

namespace ndops::detail {

inline int current_device() {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "finding the current device");
  return device;
}

}  // namespace ndops::detail
