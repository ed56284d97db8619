#pragma once

#include "src/memory/buffer.hpp"

namespace ndops::detail {

/// Work on one context, with its claims on buffers: an op's launch, a replay, or whatever the holder of a guard does.
///
///   1. `add` each claim.
///   2. `begin`, which brings the regions to the device, and orders its stream after conflicting uses.
///   3. Do the work, or queue it.
///   4. `commit`, which records the uses. A thread that then waits for them therefore waits for this launch.
///
/// No lock is held during the work. If it throws, the destructor records the uses, but no overwrite counts as done.
class Submission {
 public:
  /// The context and the claims must outlive it, and the context's GPU must be current until `begin` returns.
  explicit Submission(const ContextState& context, Holder holder = Holder::op) : context_(context), holder_(holder) {}
  ~Submission() {
    if (has_claims()) ignoring_errors([&] { end(false); });
  }
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;

  const ContextState& context() const { return context_; }
  Holder holder() const { return holder_; }
  /// Whether the work goes into a graph of the caller's. This is known once it has begun.
  bool is_captured() const { return captured_; }

  void add(Claim& claim) {
    if (claim.region.bytes() == 0) return;
    if (!context_.stream && !claim.writes() && holder_ == Holder::op) {
      claim.data = claim.buffer->unclaimed_host_copy();
      if (claim.data != nullptr) return;
    }
    claim.submission = this;
    *std::exchange(last_, &claim.next_in_submission) = &claim;
    claim.next_in_submission = nullptr;
    claim.data = nullptr;
    claim.awaited.clear();
    bytes_ += claim.region.bytes();
  }
  /// Allocates a new buffer that the work will fill. This may come after `begin`.
  std::byte* add_fresh(Claim& claim, Buffer& buffer) {
    std::byte* data = buffer.allocate_unshared(context_);
    if (data == nullptr || !context_.stream) return data;
    claim.buffer = &buffer;
    claim.next_in_submission = std::exchange(fresh_, &claim);
    bytes_ += buffer.bytes();
    return data;
  }

  void begin() {
    if (first_ != nullptr || context_.stream) acquire_all();
  }
  void commit() {
    if (has_claims()) end(true);
  }

 private:
  bool has_claims() const { return first_ != nullptr || fresh_ != nullptr; }
  void acquire_all();
  void reserve_all();
  void end(bool succeeded);

  const ContextState& context_;
  const Holder holder_;
  bool captured_ = false;
  std::size_t bytes_ = 0;
  Claim *first_ = nullptr, **last_ = &first_, *fresh_ = nullptr;
};

}  // namespace ndops::detail
