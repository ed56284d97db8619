#pragma once

#include <memory>
#include <ndops/memory_resource.hpp>

namespace ndops::detail {

/// The default resource for host memory.
const std::shared_ptr<MemoryResource>& host_memory();

/// Room inside an object for what would be a small block of `host_memory`, which saves allocating it. Make it the last
/// member, so that a sanitizer sees an overrun.
class SmallBlock {
 public:
  static bool serves(std::size_t bytes, const std::shared_ptr<MemoryResource>& memory) {
    return bytes <= kBytes && memory == host_memory();
  }
  std::byte* last(std::size_t bytes) { return room_ + (kBytes - bytes) / kAlignment * kAlignment; }

 private:
  static constexpr std::size_t kBytes = 256, kAlignment = 16;

  alignas(kAlignment) std::byte room_[kBytes];
};

}  // namespace ndops::detail
