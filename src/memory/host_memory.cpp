#include "src/memory/host_memory.hpp"

#include <ndops/error.hpp>
#include <new>

namespace ndops::detail {
namespace {

class HostMemory final : public MemoryResource {
 public:
  void* allocate(std::size_t bytes, StreamHandle) override {
    void* block = ::operator new(bytes, kCacheLine, std::nothrow);
    if (block == nullptr) throw OutOfMemoryError(bytes, "host");
    return block;
  }
  void deallocate(void* block, std::size_t, StreamHandle) noexcept override { ::operator delete(block, kCacheLine); }

 private:
  static constexpr std::align_val_t kCacheLine{64};
};

}  // namespace

const std::shared_ptr<MemoryResource>& host_memory() {
  // Never destroyed: global arrays may outlive it.
  static const auto* const kMemory = new std::shared_ptr<MemoryResource>(std::make_shared<HostMemory>());
  return *kMemory;
}

}  // namespace ndops::detail
