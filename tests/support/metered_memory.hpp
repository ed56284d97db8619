#pragma once

#include <algorithm>
#include <ndops/context.hpp>
#include <ndops/error.hpp>

namespace tests {

/// Counts what passes to another memory resource, and can refuse an allocation. Its blocks have the least
/// alignment that a resource may give.
class MeteredMemory final : public ndops::MemoryResource {
 public:
  explicit MeteredMemory(const ndops::Context& context) : inner_(context.memory()) {}

  void* allocate(std::size_t bytes, ndops::StreamHandle stream) override {
    if (allocations++ == refused) throw ndops::OutOfMemoryError(bytes, "metered");
    void* block = static_cast<std::byte*>(inner_->allocate(bytes + kShift, stream)) + kShift;
    peak = std::max(peak, held += bytes);
    return block;
  }
  void deallocate(void* block, std::size_t bytes, ndops::StreamHandle stream) noexcept override {
    held -= bytes;
    inner_->deallocate(static_cast<std::byte*>(block) - kShift, bytes + kShift, stream);
  }

  std::size_t held = 0, peak = 0;
  /// How many there have been, and the number of the one to refuse.
  int allocations = 0, refused = -1;

 private:
  static constexpr std::size_t kShift = 16;

  std::shared_ptr<ndops::MemoryResource> inner_;
};

}  // namespace tests
