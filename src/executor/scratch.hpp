#pragma once

#include <vector>

#include "src/graph/recording.hpp"
#include "src/memory/host_memory.hpp"

namespace ndops::detail {

/// The scratch memory of one call, which goes back to its resource at the end of it.
class Scratch {
 public:
  explicit Scratch(const ContextState& context)
      : memory_(context.recording ? context.recording->memory() : context.memory), stream_(context.handle) {}
  ~Scratch() { keep(0); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  void* take(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    if (SmallBlock::serves(bytes, memory_) && !std::exchange(small_is_taken_, true)) return small_.last(bytes);
    blocks_.reserve(blocks_.size() / kBlocksAtATime * kBlocksAtATime + kBlocksAtATime);  // so that none can leak
    blocks_.push_back({memory_->allocate(bytes, stream_), bytes});
    return blocks_.back().data;
  }

  std::size_t blocks() const { return blocks_.size(); }
  /// Gives back all but the first `count` blocks.
  void keep(std::size_t count) {
    for (; blocks_.size() > count; blocks_.pop_back()) {
      memory_->deallocate(blocks_.back().data, blocks_.back().bytes, stream_);
    }
  }

 private:
  static constexpr std::size_t kBlocksAtATime = 8;

  struct Block {
    void* data;
    std::size_t bytes;
  };

  const std::shared_ptr<MemoryResource>& memory_;
  StreamHandle stream_;
  std::vector<Block> blocks_;
  bool small_is_taken_ = false;
  SmallBlock small_;
};

}  // namespace ndops::detail
