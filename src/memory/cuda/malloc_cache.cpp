#include <map>
#include <mutex>
#include <utility>

#include "src/memory/cuda/allocators.hpp"
#include "src/memory/size_class.hpp"
#include "src/runtime/cuda/event.hpp"
#include "src/runtime/cuda/status.hpp"

namespace ndops::detail {
namespace {

/// cudaFree waits for the whole device, so a returned block is kept, with an event that says when it is free.
class MallocCache final : public MemoryResource {
 public:
  MallocCache() = default;
  ~MallocCache() override {
    ignoring_errors([&] { trim(); });
  }
  MallocCache(const MallocCache&) = delete;
  MallocCache& operator=(const MallocCache&) = delete;

  void* allocate(std::size_t bytes, StreamHandle stream) override {
    const std::size_t size = size_class_of(bytes);
    void* block = take_cached(size, stream);
    if (block == nullptr) check_allocation(cudaMalloc(&block, size), bytes);
    const std::scoped_lock lock(mutex_);
    totals_.used_bytes += size;
    totals_.peak_bytes = std::max(totals_.peak_bytes, totals_.used_bytes);
    return block;
  }

  void deallocate(void* block, std::size_t bytes, StreamHandle stream) noexcept override {
    ignoring_errors([&] {
      const std::size_t size = size_class_of(bytes);
      Cached cached{block, stream, std::make_unique<CudaEvent>(stream)};
      const std::scoped_lock lock(mutex_);
      cache_.emplace(size, std::move(cached));
      totals_.used_bytes -= size;
      totals_.cached_bytes += size;
    });
  }

  MemoryStatistics statistics() const override {
    const std::scoped_lock lock(mutex_);
    return totals_;
  }

  void trim() override {
    std::unique_lock lock(mutex_);
    const auto cache = std::exchange(cache_, {});
    totals_.cached_bytes = 0;
    lock.unlock();
    for (const auto& [size, cached] : cache) {
      cached.free_after->wait();
      cudaFree(cached.block);
    }
  }

 private:
  struct Cached {
    void* block;
    StreamHandle stream;
    std::unique_ptr<CudaEvent> free_after;
  };

  void* take_cached(std::size_t size, StreamHandle stream) {
    const std::scoped_lock lock(mutex_);
    for (auto [each, end] = cache_.equal_range(size); each != end; ++each) {
      const Cached& cached = each->second;
      if (cached.stream != stream && !cached.free_after->is_done()) continue;
      cached.free_after->hold_up(stream);  // the handle may name a new stream by now
      totals_.cached_bytes -= size;
      return cache_.extract(each).mapped().block;
    }
    return nullptr;
  }

  mutable std::mutex mutex_;
  std::multimap<std::size_t, Cached> cache_;
  MemoryStatistics totals_;
};

}  // namespace

std::unique_ptr<MemoryResource> make_malloc_cache() { return std::make_unique<MallocCache>(); }

}  // namespace ndops::detail
