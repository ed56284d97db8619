#include "src/memory/cuda/device_pool.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <ndops/error.hpp>
#include <utility>

#include "src/runtime/cuda/check.hpp"
#include "src/runtime/driver.hpp"

namespace ndops::detail {

DevicePool::DevicePool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  check_cuda(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
  std::uint64_t keep_everything = std::numeric_limits<std::uint64_t>::max();
  check_cuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_everything), "setting up a pool");
}

DevicePool::~DevicePool() { cudaMemPoolDestroy(pool_); }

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
  void* block = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&block, padded, pool_, stream);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfMemoryError(bytes, "GPU");
  }
  check_cuda(status, "allocating memory");
  return block;
}

void DevicePool::deallocate(void* block, std::size_t bytes, StreamHandle stream) noexcept {
  if (const int log2 = size_class(bytes); log2 <= kLargestLog2) {
    ignoring_errors([&] {
      const std::scoped_lock lock(mutex_);
      std::vector<void*>& list = small_blocks_[stream][log2];
      if (list.size() == kMostPerList) return;
      list.push_back(block);
      block = nullptr;
    });
  }
  if (block != nullptr) cudaFreeAsync(block, stream);
}

MemoryStatistics DevicePool::statistics() const {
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
  const std::scoped_lock lock(mutex_);
  for (auto& [stream, lists] : small_blocks_) {
    for (std::vector<void*>& list : lists) {
      for (void* block : std::exchange(list, {})) cudaFreeAsync(block, stream);
    }
    check_cuda(cudaStreamSynchronize(stream), "waiting for the GPU");
  }
  check_cuda(cudaMemPoolTrimTo(pool_, 0), "trimming a pool");
}

void DevicePool::forget(StreamHandle stream) {
  const std::scoped_lock lock(mutex_);
  const auto lists = small_blocks_.extract(stream);
  if (lists.empty()) return;
  for (const std::vector<void*>& list : lists.mapped()) {
    for (void* block : list) cudaFreeAsync(block, stream);
  }
}

}  // namespace ndops::detail
