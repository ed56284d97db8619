#pragma once

#include <map>
#include <mutex>
#include <ndops/context.hpp>
#include <unordered_map>
#include <vector>

namespace ndops::detail {

/// The memory of a Graph's temporaries and scratch on the GPU. Its ops run in the order in which they were recorded,
/// so a block that is given back during the recording can serve a later op. No block leaves while the Graph lives.
class GraphMemory final : public MemoryResource {
 public:
  /// Blocks come from `target`'s resource, on its stream, whatever stream a call names.
  explicit GraphMemory(const Context& target);

  /// Takes the best fit among the free blocks, if it is not much too large.
  void* allocate(std::size_t bytes, StreamHandle stream) override;
  void deallocate(void* block, std::size_t bytes, StreamHandle stream) noexcept override;
  /// A block that no other op has used or will use, and that lasts until `close`.
  void* allocate_for_good(std::size_t bytes);

  /// Call it when the Graph goes. The free blocks go back now, and those of its results when they are dropped.
  void close() noexcept;

 private:
  void* allocate_new(std::size_t bytes);

  const std::shared_ptr<MemoryResource> upstream_;
  CUstream_st* const stream_;
  std::mutex mutex_;
  bool closed_ = false;
  std::unordered_map<void*, std::size_t> sizes_;
  std::multimap<std::size_t, void*> free_;
  std::vector<void*> kept_;
};

}  // namespace ndops::detail
