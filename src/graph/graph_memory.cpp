#include "src/graph/graph_memory.hpp"

#include "src/runtime/context_state.hpp"

namespace ndops::detail {
namespace {

/// A block serves a request for as little as this part of it. A smaller one might outlive it, and waste the rest.
constexpr std::size_t kMaxWasteFactor = 4;

}  // namespace

GraphMemory::GraphMemory(const Context& target) : upstream_(target.memory()), stream_(target.state().handle) {}

void* GraphMemory::allocate(std::size_t bytes, StreamHandle /*stream*/) {
  const std::scoped_lock lock(mutex_);
  const auto fit = free_.lower_bound(bytes);
  if (fit != free_.end() && fit->first / kMaxWasteFactor <= bytes) return free_.extract(fit).mapped();
  // Arrays that grow at each step would each need a new block, so blocks get room to grow in. The room doubles once a
  // block has been outgrown, as a vector's does.
  const bool outgrown = fit != free_.begin() && std::prev(fit)->first > bytes - bytes / 8;
  return allocate_new(bytes + (outgrown ? bytes : bytes / 32));
}

void* GraphMemory::allocate_for_good(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  return kept_.emplace_back(allocate_new(bytes));
}

void* GraphMemory::allocate_new(std::size_t bytes) {
  void* block = upstream_->allocate(bytes, stream_);
  sizes_.emplace(block, bytes);
  return block;
}

void GraphMemory::deallocate(void* block, std::size_t /*bytes*/, StreamHandle stream) noexcept {
  ignoring_errors([&] {
    const std::scoped_lock lock(mutex_);
    if (closed_) upstream_->deallocate(block, sizes_.at(block), stream);
    else free_.emplace(sizes_.at(block), block);
  });
}

void GraphMemory::close() noexcept {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (const auto& [bytes, block] : free_) upstream_->deallocate(block, bytes, stream_);
  for (void* block : kept_) upstream_->deallocate(block, sizes_.find(block)->second, stream_);
  free_.clear();
  kept_.clear();
}

}  // namespace ndops::detail
