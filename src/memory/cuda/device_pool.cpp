#include "src/memory/cuda/device_pool.hpp"

#include <algorithm>
#include <bit>
#include <ndops/error.hpp>
#include <utility>

#include "src/runtime/cuda/check.hpp"
#include "src/runtime/cuda/current.hpp"
#include "src/runtime/cuda/event.hpp"

namespace ndops::detail {

DevicePool::DevicePool(int device, std::size_t device_bytes, std::unique_ptr<MemoryResource> upstream,
                       StreamHandle own_stream)
    : device_(device), device_bytes_(device_bytes), upstream_(std::move(upstream)), own_stream_(own_stream) {}

int DevicePool::log2_of(std::size_t bytes) {
  return std::max(static_cast<int>(std::bit_width(bytes - 1)), kSmallestLog2);
}

// Kernels may read the whole of the aligned 16 bytes that hold an array's last element.
std::size_t DevicePool::block_bytes(std::size_t bytes) {
  return log2_of(bytes) <= kLargestLog2 ? std::size_t{1} << log2_of(bytes) : (bytes + 15) / 16 * 16;
}

void* DevicePool::allocate(std::size_t bytes, StreamHandle stream) {
  if (const int log2 = log2_of(bytes); log2 <= kLargestLog2) {
    const std::scoped_lock lock(mutex_);
    if (std::vector<void*>& list = small_blocks_[stream][log2]; !list.empty()) {
      void* block = list.back();
      list.pop_back();
      return block;
    }
  }
  if (bytes > device_bytes_) throw OutOfMemoryError(bytes, "GPU");
  const HostCalls scope(device_);
  // Cached blocks may be all that is in the way, so a second try follows a trim. The last trim is because a pool that
  // fails keeps everything that it took in the attempt.
  for (int tries = 0; tries < 2; ++tries) {
    try {
      return allocate_upstream(block_bytes(bytes), stream);
    } catch (const OutOfMemoryError&) {
      trim();
    }
  }
  throw OutOfMemoryError(bytes, "GPU");
}

void* DevicePool::allocate_upstream(std::size_t bytes, StreamHandle stream) {
  graph_blocks_.free_unused();
  if (!is_being_captured(stream)) return upstream_->allocate(bytes, stream);
  void* block = upstream_->allocate(bytes, own_stream_);
  check_cuda(cudaStreamSynchronize(own_stream_), "allocating memory");
  return block;
}

void DevicePool::deallocate(void* block, std::size_t bytes, StreamHandle stream) noexcept {
  ignoring_errors([&] {
    if (!is_being_captured(stream) && keep(block, bytes, stream)) return;
    const HostCalls scope(device_);
    give_back(block, block_bytes(bytes), stream);
  });
}

bool DevicePool::keep(void* block, std::size_t bytes, StreamHandle stream) {
  const int log2 = log2_of(bytes);
  const std::scoped_lock lock(mutex_);
  FreeLists& lists = small_blocks_[stream];  // for a large block too, so that `trim` knows of the stream
  if (log2 > kLargestLog2 || lists[log2].size() == kMaxPerList) return false;
  lists[log2].push_back(block);
  return true;
}

void DevicePool::give_back(void* block, std::size_t bytes, StreamHandle stream) {
  if (is_being_captured(stream)) graph_blocks_.hold(block, bytes, stream);
  else upstream_->deallocate(block, bytes, stream);
}

void DevicePool::give_back(FreeLists& lists, StreamHandle stream) {
  for (std::size_t log2 = 0; log2 < lists.size(); ++log2) {
    for (void* block : std::exchange(lists[log2], {})) give_back(block, std::size_t{1} << log2, stream);
  }
}

MemoryStatistics DevicePool::statistics() const {
  const HostCalls scope(device_);
  const std::scoped_lock lock(mutex_);
  std::size_t kept = 0;
  for (const auto& [stream, lists] : small_blocks_) {
    for (std::size_t log2 = 0; log2 < lists.size(); ++log2) kept += lists[log2].size() << log2;
  }
  const MemoryStatistics all = upstream_->statistics();
  return {all.used_bytes - kept, all.peak_bytes, all.cached_bytes + kept};
}

// The allocator can release only the blocks whose frees it knows to have happened, so this waits for their streams. It
// holds no lock meanwhile, so other threads go on allocating.
void DevicePool::trim() {
  const HostCalls scope(device_);
  graph_blocks_.free_unused();
  std::vector<std::unique_ptr<CudaEvent>> frees;
  frees.push_back(std::make_unique<CudaEvent>(own_stream_));
  {
    const std::scoped_lock lock(mutex_);
    for (auto& [stream, lists] : small_blocks_) {
      if (is_being_captured(stream)) continue;
      give_back(lists, stream);
      frees.push_back(std::make_unique<CudaEvent>(stream));
    }
  }
  for (const auto& event : frees) event->wait();
  upstream_->trim();
}

void DevicePool::forget(StreamHandle stream) {
  const OutsideCapture outside;
  const std::scoped_lock lock(mutex_);
  if (const auto lists = small_blocks_.extract(stream)) give_back(lists.mapped(), stream);
  graph_blocks_.forget(stream);
}

}  // namespace ndops::detail
