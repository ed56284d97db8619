#pragma once

#include <memory>
#include <ndops/memory_resource.hpp>

namespace ndops::detail {

/// The default resource for host memory.
const std::shared_ptr<MemoryResource>& host_memory();

}  // namespace ndops::detail
