// The calls that a fused function has put off, and the points at which they must run.
#pragma once

#include <forward_list>
#include <set>

#include "src/executor/inputs.hpp"
#include "src/fusion/schedule.hpp"
#include "src/memory/submission.hpp"

namespace ndops::detail {

/// One call of a fused function.
///
/// A deferred call's result is a pending buffer, with no memory. The tape does not keep it alive, so one that nobody
/// holds in the end was a temporary. What deferred calls read is kept, and claimed against other threads' writes.
class Fusion {
 public:
  Fusion() = default;
  ~Fusion() { clear(); }
  Fusion(const Fusion&) = delete;
  Fusion& operator=(const Fusion&) = delete;

  /// Checks a call of a kernel op and returns its pending result, or returns nothing if the call must run now.
  std::optional<NDArray> defer(const ErasedOp& op, const Inputs& inputs, const void* options, const Context& context);

  /// Has the next `compute` do what must come before such a use of `array`.
  void want(const NDArray& array, Access access);
  /// `cause` is for traces: "sort", or "a guard".
  void compute(std::string_view cause);
  /// Computes every result that is still held.
  void compute_all(std::string_view cause);
  /// Says that the function has wrapped or exported a buffer. It may then change or free the memory unseen, so ops
  /// that read it are not put off.
  void note_shared(const std::shared_ptr<Buffer>& buffer);

 private:
  /// What is known of a buffer on the tape, by its number there.
  struct Storage {
    int producer = Deferred::kNone;
    /// Set while a deferred call reads what it holds.
    std::shared_ptr<Buffer> kept{};
    std::forward_list<Claim> claims{};

    void let_go();
  };

  bool can_defer(const NDArray& input, const Context& context) const;
  bool keeps_too_much() const;
  int pending_producer(const Buffer& buffer) const;
  bool is_pending(int call) const { return call != Deferred::kNone && !calls_[call].is_done; }
  std::shared_ptr<Buffer> result_of(int call) const { return tape_.buffer(tape_.steps()[call].outputs[0].storage); }
  Storage& storage(const Tape::View& view);
  void keep(const Tape::View& view, const NDArray& array);
  void want_readers_of(const NDArray& array);
  void run(const CallGroup& group, const Arrays& inputs, const Arrays& outputs, std::string_view cause);
  void run_groups(const std::vector<CallGroup>& groups, std::string_view cause);
  void drop_unneeded();
  void clear();

  Tape tape_;
  std::vector<Deferred> calls_;
  std::vector<Storage> storages_;
  std::set<std::weak_ptr<Buffer>, std::owner_less<>> newly_shared_;
  /// Those that have gone are dropped when there are this many.
  std::size_t sweep_at_ = 0;
  /// That of every deferred call.
  Context context_ = shared_cpu_context();
  /// Its claims are only reserved, so it never begins.
  const Submission holder_{shared_cpu_context().state(), Holder::fusion};
};

/// The fused function that this thread is in, or null.
inline thread_local Fusion* current_fusion = nullptr;

/// Call it before anything but an op's kernel uses an array's elements.
inline void before_use(const NDArray& array, Access access, std::string_view cause) {
  if (current_fusion == nullptr) return;
  current_fusion->want(array, access);
  current_fusion->compute(cause);
}

/// Call it before work that may use any array.
inline void before_any_use(std::string_view cause) {
  if (current_fusion != nullptr) current_fusion->compute_all(cause);
}

/// While it lives, ops run at once.
class FusionPause {
 public:
  FusionPause() : paused_(std::exchange(current_fusion, nullptr)) {}
  ~FusionPause() { current_fusion = paused_; }
  FusionPause(const FusionPause&) = delete;
  FusionPause& operator=(const FusionPause&) = delete;

 private:
  Fusion* paused_;
};

}  // namespace ndops::detail
