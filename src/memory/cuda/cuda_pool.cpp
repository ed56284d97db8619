#include <cstdint>
#include <limits>
#include <ndops/error.hpp>

#include "src/memory/cuda/allocators.hpp"
#include "src/runtime/cuda/status.hpp"

namespace ndops::detail {
namespace {

class CudaPool final : public MemoryResource {
 public:
  explicit CudaPool(int device) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    check_cuda(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
    std::uint64_t keep_everything = std::numeric_limits<std::uint64_t>::max();
    check_cuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_everything), "setting up a pool");
  }
  ~CudaPool() override { cudaMemPoolDestroy(pool_); }
  CudaPool(const CudaPool&) = delete;
  CudaPool& operator=(const CudaPool&) = delete;

  void* allocate(std::size_t bytes, StreamHandle stream) override {
    void* block = nullptr;
    check_allocation(cudaMallocFromPoolAsync(&block, bytes, pool_, stream), bytes);
    return block;
  }
  void deallocate(void* block, std::size_t /*bytes*/, StreamHandle stream) noexcept override {
    cudaFreeAsync(block, stream);
  }

  MemoryStatistics statistics() const override {
    const std::size_t used = attribute(cudaMemPoolAttrUsedMemCurrent);
    return {used, attribute(cudaMemPoolAttrUsedMemHigh), attribute(cudaMemPoolAttrReservedMemCurrent) - used};
  }
  void trim() override { check_cuda(cudaMemPoolTrimTo(pool_, 0), "trimming a pool"); }

 private:
  std::size_t attribute(cudaMemPoolAttr which) const {
    std::uint64_t value = 0;
    check_cuda(cudaMemPoolGetAttribute(pool_, which, &value), "reading a pool's statistics");
    return value;
  }

  cudaMemPool_t pool_ = nullptr;
};

}  // namespace

std::unique_ptr<MemoryResource> make_cuda_pool(int device) { return std::make_unique<CudaPool>(device); }

}  // namespace ndops::detail
