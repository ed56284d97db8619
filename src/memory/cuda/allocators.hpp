// Where a DevicePool gets its blocks. Calls need the device current, and a stream that is not being captured.
#pragma once

#include <memory>
#include <ndops/memory_resource.hpp>

namespace ndops::detail {

/// One of CUDA's stream-ordered pools, which keeps what is freed. `trim` releases the blocks whose frees have run.
std::unique_ptr<MemoryResource> make_cuda_pool(int device);

/// The same over cudaMalloc, for a device that has no pools, as some virtual GPUs do not. Exported for the tests.
NDOPS_API std::unique_ptr<MemoryResource> make_malloc_cache();

}  // namespace ndops::detail
