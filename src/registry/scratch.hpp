#pragma once

#include <vector>

#include "src/graph/recording.hpp"
#include "src/memory/host_memory.hpp"

namespace ndops::detail {

/// The scratch memory of one call, which goes back to the context's resource at its end.
class Scratch {
 public:
  explicit Scratch(const ContextState& context) : context_(context) {}
  ~Scratch() {
    for (const Block& block : blocks_) {
      if (!block.recorded) context_.memory->deallocate(block.data, block.bytes, context_.handle);
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  void* take(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    if (SmallBlock::serves(bytes, context_.memory) && !std::exchange(small_is_taken_, true)) return small_.last(bytes);
    blocks_.reserve(blocks_.size() / kBlocksAtATime * kBlocksAtATime + kBlocksAtATime);  // so that none can leak
    Block block{nullptr, bytes, context_.recording ? std::make_shared<Buffer>(bytes) : nullptr};
    block.data = block.recorded ? context_.recording->use(block.recorded, Access::overwrite)
                                : context_.memory->allocate(bytes, context_.handle);
    return blocks_.emplace_back(std::move(block)).data;
  }

 private:
  static constexpr std::size_t kBlocksAtATime = 8;

  struct Block {
    void* data;
    std::size_t bytes;
    /// A Graph keeps its scratch as it keeps its arrays.
    std::shared_ptr<Buffer> recorded;
  };

  const ContextState& context_;
  std::vector<Block> blocks_;
  bool small_is_taken_ = false;
  SmallBlock small_;
};

}  // namespace ndops::detail
