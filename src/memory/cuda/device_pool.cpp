#include "src/memory/cuda/device_pool.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <ndops/error.hpp>
#include <utility>

#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/check.hpp"
#include "src/runtime/cuda/fork.hpp"
#include "src/runtime/driver.hpp"

namespace ndops::detail {

DevicePool::DevicePool(int device, StreamHandle own_stream) : own_stream_(own_stream) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  check_cuda(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
  std::uint64_t keep_everything = std::numeric_limits<std::uint64_t>::max();
  check_cuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_everything), "setting up a pool");
}

DevicePool::~DevicePool() {
  cudaStreamDestroy(own_stream_);
  cudaMemPoolDestroy(pool_);
}

int DevicePool::size_class(std::size_t bytes) {
  return std::max(static_cast<int>(std::bit_width(bytes - 1)), kSmallestLog2);
}

void* DevicePool::allocate(std::size_t bytes, StreamHandle stream) {
  const int log2 = size_class(bytes);
  if (log2 > kLargestLog2) return allocate_from_cuda(bytes, stream);
  {
    const std::scoped_lock lock(mutex_);
    if (std::vector<void*>& list = small_blocks_[stream][log2]; !list.empty()) {
      void* block = list.back();
      list.pop_back();
      return block;
    }
  }
  return allocate_from_cuda(std::size_t{1} << log2, stream);
}

void* DevicePool::allocate_from_cuda(std::size_t bytes, StreamHandle stream) {
  // Kernels may read the whole of the aligned 16 bytes that hold an array's last element.
  const std::size_t padded = (bytes + 15) / 16 * 16;
  graph_blocks_.free_unused();
  const bool captured = is_being_captured(stream);
  const OutsideCapture outside;
  void* block = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&block, padded, pool_, captured ? own_stream_ : stream);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfMemoryError(bytes, "GPU");
  }
  check_cuda(status, "allocating memory");
  if (captured) check_cuda(cudaStreamSynchronize(own_stream_), "allocating memory");
  return block;
}

void DevicePool::deallocate(void* block, std::size_t bytes, StreamHandle stream) noexcept {
  ignoring_errors([&] {
    if (is_being_captured(stream) || !keep(block, size_class(bytes), stream)) give_back(block, stream);
  });
}

bool DevicePool::keep(void* block, int log2, StreamHandle stream) {
  const std::scoped_lock lock(mutex_);
  FreeLists& lists = small_blocks_[stream];  // for a large block too, so that `trim` knows of the stream
  if (log2 > kLargestLog2 || lists[log2].size() == kMostPerList) return false;
  lists[log2].push_back(block);
  return true;
}

void DevicePool::give_back(void* block, StreamHandle stream) {
  if (is_being_captured(stream)) return graph_blocks_.hold(block, stream);
  const OutsideCapture outside;
  cudaFreeAsync(block, stream);
}

MemoryStatistics DevicePool::statistics() const {
  refuse_forked_child();
  const auto attribute = [&](cudaMemPoolAttr which) {
    std::uint64_t value = 0;
    check_cuda(cudaMemPoolGetAttribute(pool_, which, &value), "reading a pool's statistics");
    return value;
  };
  const std::scoped_lock lock(mutex_);
  std::size_t used = attribute(cudaMemPoolAttrUsedMemCurrent);
  for (const auto& [stream, lists] : small_blocks_) {
    for (std::size_t log2 = 0; log2 < lists.size(); ++log2) used -= lists[log2].size() << log2;
  }
  return {used, attribute(cudaMemPoolAttrUsedMemHigh), attribute(cudaMemPoolAttrReservedMemCurrent) - used};
}

// The pool can release only the blocks whose frees it knows to have happened, so this waits for their streams.
void DevicePool::trim() {
  refuse_forked_child();
  const OutsideCapture outside;
  graph_blocks_.free_unused();
  const std::scoped_lock lock(mutex_);
  for (auto& [stream, lists] : small_blocks_) {
    if (is_being_captured(stream)) continue;
    for (std::vector<void*>& list : lists) {
      for (void* block : std::exchange(list, {})) give_back(block, stream);
    }
    check_cuda(cudaStreamSynchronize(stream), "waiting for the GPU");
  }
  check_cuda(cudaStreamSynchronize(own_stream_), "waiting for the GPU");
  check_cuda(cudaMemPoolTrimTo(pool_, 0), "trimming a pool");
}

void DevicePool::forget(StreamHandle stream) {
  const std::scoped_lock lock(mutex_);
  if (const auto lists = small_blocks_.extract(stream)) {
    for (const std::vector<void*>& list : lists.mapped()) {
      for (void* block : list) give_back(block, stream);
    }
  }
  graph_blocks_.forget(stream);
}

}  // namespace ndops::detail
