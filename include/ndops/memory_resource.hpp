#pragma once

#include <ndops/api.h>

#include <cstddef>

struct CUstream_st;

namespace NDOPS_API ndops {

/// The same type as `cudaStream_t`.
using StreamHandle = CUstream_st*;

struct MemoryStatistics {
  /// Allocated and not yet returned, now and at most.
  std::size_t used_bytes = 0, peak_bytes = 0;
  /// Returned, and kept for reuse.
  std::size_t cached_bytes = 0;
};

/// Where a Context gets the memory for outputs and scratch. It may be called from several threads at once.
///
/// Calls are stream-ordered, like cudaMallocAsync and cudaFreeAsync: work already queued on `stream` may still use a
/// block that is being returned. On the CPU, `stream` is null.
class MemoryResource {
 public:
  virtual ~MemoryResource() = default;

  /// Returns `bytes` (never 0) aligned to 16 or more, or throws OutOfMemoryError.
  virtual void* allocate(std::size_t bytes, StreamHandle stream) = 0;
  /// Takes a block back. Work that is queued on `stream` may still be using it.
  virtual void deallocate(void* block, std::size_t bytes, StreamHandle stream) noexcept = 0;

  /// All zeros for a resource that keeps none.
  virtual MemoryStatistics statistics() const { return {}; }
  /// Gives cached memory back to the system.
  virtual void trim() {}
};

}  // namespace NDOPS_API ndops
