#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <list>
#include <mutex>
#include <ndops/memory_resource.hpp>

namespace ndops::detail {

/// Blocks that were returned while the caller was capturing their stream. Its graph will use them at each launch, so
/// they stay allocated until it and its executables are gone.
class GraphBlocks {
 public:
  /// `own_stream` is never captured, and both outlive this.
  GraphBlocks(MemoryResource& allocator, cudaStream_t own_stream) : allocator_(allocator), own_stream_(own_stream) {}

  void hold(void* block, std::size_t bytes, cudaStream_t captured);
  /// Frees those whose graphs are gone.
  void free_unused();
  /// Call it before a stream's handle becomes invalid.
  void forget(cudaStream_t stream);

 private:
  struct Held {
    Held(void* held, std::size_t size, cudaStream_t on) : block(held), bytes(size), stream(on) {}

    void* block;
    std::size_t bytes;
    /// Work from before the capture may still be using the block there.
    cudaStream_t stream;
    /// Set from a thread of CUDA's, where no CUDA call is allowed.
    std::atomic<bool> unused = false;
  };

  MemoryResource& allocator_;
  cudaStream_t own_stream_;
  std::mutex mutex_;
  std::list<Held> held_;
};

}  // namespace ndops::detail
