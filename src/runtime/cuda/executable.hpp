#pragma once

#include <cuda_runtime_api.h>

#include "src/runtime/driver.hpp"

namespace ndops::detail {

/// Takes over a graph of the current device, and makes it ready to launch.
std::unique_ptr<Executable> make_executable(cudaGraph_t graph);

}  // namespace ndops::detail
