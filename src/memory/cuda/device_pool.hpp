#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <mutex>
#include <ndops/memory_resource.hpp>
#include <unordered_map>
#include <vector>

#include "src/memory/cuda/graph_blocks.hpp"

namespace ndops::detail {

/// A GPU's default memory: one of CUDA's stream-ordered pools, which keeps what is freed for reuse.
///
/// A round trip to that pool costs about as much as a launch, so small blocks stop short of it, in lists that belong
/// to the stream that freed them.
///
/// A stream that is being captured gets ordinary blocks too. CUDA's own, for graphs, exist only after a launch, and one
/// that the graph does not free makes its next launch fail.
class DevicePool final : public MemoryResource {
 public:
  DevicePool(int device, StreamHandle own_stream);
  ~DevicePool() override;
  DevicePool(const DevicePool&) = delete;
  DevicePool& operator=(const DevicePool&) = delete;

  void* allocate(std::size_t bytes, StreamHandle stream) override;
  void deallocate(void* block, std::size_t bytes, StreamHandle stream) noexcept override;
  MemoryStatistics statistics() const override;
  void trim() override;

  /// Gives up a stream's small blocks. Call it before the handle becomes invalid.
  void forget(StreamHandle stream);

 private:
  static constexpr int kSmallestLog2 = 8, kLargestLog2 = 20;
  static constexpr std::size_t kMostPerList = 16;
  using FreeLists = std::array<std::vector<void*>, kLargestLog2 + 1>;

  static int size_class(std::size_t bytes);
  void* allocate_from_cuda(std::size_t bytes, StreamHandle stream);
  /// Returns whether the stream's list had room for it.
  bool keep(void* block, int log2, StreamHandle stream);
  void give_back(void* block, StreamHandle stream);

  cudaMemPool_t pool_ = nullptr;
  /// Allocates on behalf of streams that are being captured.
  StreamHandle own_stream_;
  GraphBlocks graph_blocks_{own_stream_};
  mutable std::mutex mutex_;
  std::unordered_map<StreamHandle, FreeLists> small_blocks_;
};

}  // namespace ndops::detail
