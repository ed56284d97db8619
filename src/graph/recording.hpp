#pragma once

#include <functional>
#include <vector>

#include "src/memory/buffer.hpp"

namespace ndops::detail {

/// A Graph in the making. Its ops go to a stream that is captured and never runs, so their buffers are not brought up
/// to date: each is only given its place on the GPU, and listed for the replays to acquire.
class Recording : public std::enable_shared_from_this<Recording> {
 public:
  struct Use {
    std::shared_ptr<Buffer> buffer;
    /// What the graph as a whole does to it.
    Access access;
  };

  /// `target` is where the replays will run.
  explicit Recording(Context target) : target_(std::move(target)) {}

  /// Calls `work` with this recording's context as the current one.
  std::unique_ptr<Executable> record(const std::function<void()>& work);
  /// The buffer's address on the GPU.
  std::byte* use(const std::shared_ptr<Buffer>& buffer, Access access);
  std::vector<Use> take_uses() { return std::move(uses_); }

 private:
  void reuse_a_dropped_block(Buffer& buffer);

  Context target_;
  std::vector<Use> uses_;
};

}  // namespace ndops::detail
