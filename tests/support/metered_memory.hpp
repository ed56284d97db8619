#pragma once

#include <algorithm>
#include <ndops/context.hpp>
#include <ndops/error.hpp>

namespace tests {

/// Counts what passes to another memory resource, and can refuse an allocation.
class MeteredMemory final : public ndops::MemoryResource {
 public:
  explicit MeteredMemory(const ndops::Context& context) : inner_(context.memory()) {}

  void* allocate(std::size_t bytes, ndops::StreamHandle stream) override {
    if (allocations++ == refused) throw ndops::OutOfMemoryError(bytes, "metered");
    void* block = inner_->allocate(bytes, stream);
    peak = std::max(peak, held += bytes);
    return block;
  }
  void deallocate(void* block, std::size_t bytes, ndops::StreamHandle stream) noexcept override {
    held -= bytes;
    inner_->deallocate(block, bytes, stream);
  }

  std::size_t held = 0, peak = 0;
  /// How many there have been, and the number of the one to refuse.
  int allocations = 0, refused = -1;

 private:
  std::shared_ptr<ndops::MemoryResource> inner_;
};

}  // namespace tests
