#pragma once

#include "src/memory/range_set.hpp"
#include "src/runtime/stream.hpp"

namespace ndops::detail {

/// Work on a stream that reads or writes part of a buffer's device copy.
struct Use : StreamPoint {
  ByteRange range;
  bool writes;
  /// The id of another stream that is known to wait for it already, or 0.
  std::uint64_t awaited_by = 0;
};

/// The uses of one buffer that are not known to have finished.
class Uses {
 public:
  const std::vector<Use>& all() const { return uses_; }

  /// Whether there are so many that it is worth asking the GPU which have finished.
  bool is_crowded() const { return uses_.size() == limit_; }

  void add(const std::shared_ptr<Stream>& stream, Tick tick, ByteRange range, bool writes);
  /// Appends those that a read or a write of `range` must wait for, on `waiter` or, if that is null, on the host.
  void conflicts(ByteRange range, bool writes, const Stream* waiter, std::vector<Use>& found) const;
  /// Notes that `waiter` now waits for each of `awaited`.
  void mark_awaited(const std::vector<Use>& awaited, const Stream& waiter);

 private:
  /// Up to this many, each part of a buffer is waited for apart from the others.
  static constexpr std::size_t kMinLimit = 32;

  void merge();

  std::vector<Use> uses_;
  std::size_t limit_ = kMinLimit;
};

}  // namespace ndops::detail
