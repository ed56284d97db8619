#include "src/memory/host_memory.hpp"

#include <ndops/error.hpp>
#include <new>

namespace ndops::detail {
namespace {

class HostMemory final : public MemoryResource {
 public:
  void* allocate(std::size_t bytes, StreamHandle) override {
    void* block =
        bytes <= kSmallBytes ? ::operator new(bytes, std::nothrow) : ::operator new(bytes, kCacheLine, std::nothrow);
    if (block == nullptr) throw OutOfMemoryError(bytes, "host");
    return block;
  }
  void deallocate(void* block, std::size_t bytes, StreamHandle) noexcept override {
    if (bytes <= kSmallBytes) ::operator delete(block);
    else ::operator delete(block, kCacheLine);
  }

 private:
  static constexpr std::align_val_t kCacheLine{64};
  /// Aligning a block costs more than all the work on one this small, such as a scalar's.
  static constexpr std::size_t kSmallBytes = 1024;
};

}  // namespace

const std::shared_ptr<MemoryResource>& host_memory() {
  // Never destroyed: global arrays may outlive it.
  static const auto* const kMemory = new std::shared_ptr<MemoryResource>(std::make_shared<HostMemory>());
  return *kMemory;
}

}  // namespace ndops::detail
