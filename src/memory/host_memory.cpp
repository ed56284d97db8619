#include "src/memory/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <ndops/error.hpp>
#include <vector>

#include "src/memory/size_class.hpp"
#include "src/runtime/fork.hpp"

namespace ndops::detail {
namespace {

/// Small blocks come from malloc. Large ones, which malloc would map afresh each time, are kept for reuse: faulting
/// their pages in costs more than most ops do.
class HostPool final : public MemoryResource {
 public:
  HostPool() { cache_.reserve(kMaxCachedBlocks); }

  void* allocate(std::size_t bytes, StreamHandle) override {
    void* block =
        bytes < kLargeBytes ? std::malloc(std::max(bytes, kMinAlignment)) : allocate_large(size_class_of(bytes));
    if (block == nullptr) throw OutOfMemoryError(bytes, "host");
    return block;
  }

  void deallocate(void* block, std::size_t bytes, StreamHandle) noexcept override {
    if (bytes < kLargeBytes) return std::free(block);
    const std::scoped_lock lock(mutex_);
    const std::size_t size = size_class_of(bytes);
    totals_.used_bytes -= size;
    if (size > most_cached_bytes_) return std::free(block);
    evict(kMaxCachedBlocks - 1, most_cached_bytes_ - size);
    cache_.push_back({block, size});
    totals_.cached_bytes += size;
  }

  MemoryStatistics statistics() const override {
    const std::scoped_lock lock(mutex_);
    return totals_;
  }

  void trim() override {
    const std::scoped_lock lock(mutex_);
    evict(0, 0);
  }

 private:
  struct Block {
    void* data;
    std::size_t bytes;
  };
  static constexpr std::size_t kMinAlignment = 16, kCacheLine = 64, kHugePage = 2 << 20;
  static constexpr std::size_t kLargeBytes = 64 << 10, kMaxCachedBlocks = 64;

  void* allocate_large(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    void* block = nullptr;
    if (const auto found = std::ranges::find(cache_.rbegin(), cache_.rend(), size, &Block::bytes);
        found != cache_.rend()) {
      block = found->data;
      cache_.erase(std::next(found).base());
      totals_.cached_bytes -= size;
    } else {
      // The cache never takes the pool past twice the most that was ever in use.
      const std::size_t used = totals_.used_bytes + size;
      evict(kMaxCachedBlocks, 2 * std::max(totals_.peak_bytes, used) - used);
      block = allocate_fresh(size);
    }
    if (block == nullptr) return nullptr;
    totals_.used_bytes += size;
    totals_.peak_bytes = std::max(totals_.peak_bytes, totals_.used_bytes);
    return block;
  }

  void* allocate_fresh(std::size_t size) {
    const bool huge = size >= 2 * kHugePage;
    void* block = nullptr;
    while (posix_memalign(&block, huge ? kHugePage : kCacheLine, size) != 0) {
      if (cache_.empty()) return nullptr;
      evict(0, 0);
    }
    if (huge) madvise(block, size, MADV_HUGEPAGE);
    return block;
  }

  /// Frees the blocks that have waited longest, until at most this much is left.
  void evict(std::size_t blocks, std::size_t bytes) {
    while (cache_.size() > blocks || totals_.cached_bytes > bytes) {
      std::free(cache_.front().data);
      totals_.cached_bytes -= cache_.front().bytes;
      cache_.erase(cache_.begin());
    }
  }

  const std::size_t most_cached_bytes_ = sysconf(_SC_PHYS_PAGES) / 8 * sysconf(_SC_PAGESIZE);
  std::mutex& mutex_ = fork_safe_mutex<HostPool, std::mutex>();
  std::vector<Block> cache_;
  MemoryStatistics totals_;
};

}  // namespace

const std::shared_ptr<MemoryResource>& host_memory() {
  // Never destroyed: global arrays may outlive it. So its pointer needs no count, which makes it cheap to copy.
  static const auto* const kMemory = new std::shared_ptr<MemoryResource>(std::shared_ptr<void>(), new HostPool);
  return *kMemory;
}

}  // namespace ndops::detail
