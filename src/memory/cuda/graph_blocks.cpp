#include "src/memory/cuda/graph_blocks.hpp"

#include "src/runtime/cuda/capture.hpp"
#include "src/runtime/cuda/event.hpp"

namespace ndops::detail {

void GraphBlocks::hold(void* block, std::size_t bytes, cudaStream_t captured) {
  const std::scoped_lock lock(mutex_);
  Held& held = held_.emplace_back(block, bytes, captured);
  const auto mark_unused = [](void* entry) { static_cast<Held*>(entry)->unused = true; };
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  cudaUserObject_t token = nullptr;
  // These fail only in a capture that has failed already, and will give no graph.
  if (cudaStreamGetCaptureInfo(captured, &status, nullptr, &graph) != cudaSuccess ||
      status != cudaStreamCaptureStatusActive ||
      cudaUserObjectCreate(&token, &held, mark_unused, 1, cudaUserObjectNoDestructorSync) != cudaSuccess) {
    held.unused = true;
  } else if (cudaGraphRetainUserObject(graph, token, 1, cudaGraphUserObjectMove) != cudaSuccess) {
    cudaUserObjectRelease(token);
  }
  cudaGetLastError();
}

void GraphBlocks::free_unused() {
  const std::scoped_lock lock(mutex_);
  held_.remove_if([&](const Held& held) {
    if (!held.unused || is_being_captured(held.stream)) return false;
    allocator_.deallocate(held.block, held.bytes, held.stream);
    return true;
  });
}

void GraphBlocks::forget(cudaStream_t stream) {
  const std::scoped_lock lock(mutex_);
  bool any = false;
  for (Held& held : held_) {
    if (held.stream != stream) continue;
    held.stream = own_stream_;
    any = true;
  }
  if (any && !is_being_captured(stream)) CudaEvent(stream).hold_up(own_stream_);
}

}  // namespace ndops::detail
