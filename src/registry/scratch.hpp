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
  ~Scratch() {
    for (const Block& block : blocks_) memory_->deallocate(block.data, block.bytes, stream_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  void* take(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    if (SmallBlock::serves(bytes, memory_) && !std::exchange(small_is_taken_, true)) return small_.last(bytes);
    blocks_.reserve(blocks_.size() / kBlocksAtATime * kBlocksAtATime + kBlocksAtATime);  // so that none can leak
    blocks_.push_back({memory_->allocate(bytes, stream_), bytes});
    return blocks_.back().data;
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
