#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <memory>
#include <mutex>
#include <ndops/memory_resource.hpp>
#include <unordered_map>
#include <vector>

#include "src/memory/cuda/graph_blocks.hpp"
#include "src/runtime/driver.hpp"

namespace ndops::detail {

/// A GPU's default memory, over an allocator that keeps what is freed for reuse.
///
/// A round trip to that allocator costs about as much as a launch, so small blocks stop short of it, in lists that
/// belong to the stream that freed them.
///
/// A stream that is being captured gets ordinary blocks too. CUDA's own, for graphs, exist only after a launch, and one
/// that the graph does not free makes its next launch fail.
class DevicePool final : public StreamCache {
 public:
  /// `own_stream` must outlive it.
  DevicePool(int device, std::size_t device_bytes, std::unique_ptr<MemoryResource> upstream, StreamHandle own_stream);

  void* allocate(std::size_t bytes, StreamHandle stream) override;
  void deallocate(void* block, std::size_t bytes, StreamHandle stream) noexcept override;
  MemoryStatistics statistics() const override;
  void trim() override;
  bool keep(void* block, std::size_t bytes, StreamHandle stream) override;

  /// Gives up a stream's small blocks. Call it, with the device current, before the handle becomes invalid.
  void forget(StreamHandle stream);

 private:
  static constexpr int kSmallestLog2 = 8, kLargestLog2 = 20;
  static constexpr std::size_t kMaxPerList = 16;
  using FreeLists = std::array<std::vector<void*>, kLargestLog2 + 1>;

  static int log2_of(std::size_t bytes);
  /// What is asked of the allocator for a request.
  static std::size_t block_bytes(std::size_t bytes);
  void* allocate_upstream(std::size_t bytes, StreamHandle stream);
  void give_back(void* block, std::size_t bytes, StreamHandle stream);
  void give_back(FreeLists& lists, StreamHandle stream);

  const int device_;
  const std::size_t device_bytes_;
  const std::unique_ptr<MemoryResource> upstream_;
  /// Allocates on behalf of streams that are being captured.
  StreamHandle own_stream_;
  GraphBlocks graph_blocks_{*upstream_, own_stream_};
  mutable std::mutex mutex_;
  std::unordered_map<StreamHandle, FreeLists> small_blocks_;
};

}  // namespace ndops::detail
