// Finding out, after the fact, whether data was computed from an index that was out of range.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "src/runtime/driver.hpp"

namespace ndops::detail {

/// A fault that a kernel has reported.
struct Failure {
  DataFault fault;
  /// Expires when the thread that queued the kernel ends.
  std::weak_ptr<const void> thread;
  std::atomic<bool> thrown = false;

  [[noreturn]] void raise();
  /// Whether `Context::synchronize` on this thread should throw it.
  bool awaits_this_thread() const;
};

class FaultCheck;
using FaultChecks = std::vector<std::shared_ptr<FaultCheck>>;

/// Whether the outputs of a call are good. That depends on its own slot, and on the checks of its inputs.
///
/// Checks form a graph, so a call costs the same however many came before it. Once the call has finished, `settle`
/// reads the slots, and drops the links.
class FaultCheck {
 public:
  /// `captured` is for a call in the caller's own graph. That runs at times that ndops cannot know, so its check
  /// never settles: it keeps its slot for good, and reads it each time.
  FaultCheck(DataFault* slot, FaultChecks inputs, bool captured);
  /// The check of `input`, for data that may not depend on it. `depends` is asked only if there is a fault.
  FaultCheck(std::shared_ptr<FaultCheck> input, std::function<bool()> depends);

  /// Whether it is known to have found nothing. This takes no lock.
  bool has_passed() const { return passed_.load(std::memory_order_acquire); }
  /// Whether a later call that has no other input can use it as its own.
  bool can_be_shared() const { return !captured_ && !depends_; }
  bool is_captured() const { return captured_; }

 private:
  friend class FaultChecker;

  DataFault* slot_ = nullptr;
  FaultChecks inputs_;
  const std::function<bool()> depends_;
  std::weak_ptr<const void> thread_;
  const bool captured_ = false;
  std::atomic<bool> passed_ = false;
  std::shared_ptr<Failure> failure_;
  std::uint64_t last_search_ = 0;
};

/// One GPU's fault slots, and the lock under which its checks settle.
class FaultChecker {
 public:
  explicit FaultChecker(Driver& driver) : driver_(driver) {}

  /// Where one call's kernels are to report a fault: host memory that they can write. It comes back when the call's
  /// check settles. For a `captured` call, this queues the clearing of the slot, which each launch then starts with.
  DataFault* take_slot(bool captured, StreamHandle stream);

  /// What the check found, or null. The call that it belongs to must have finished.
  std::shared_ptr<Failure> settle(FaultCheck& check);
  /// Keeps checks whose stream has gone, so that their slots are not reused before `finished`.
  void adopt(std::shared_ptr<Event> finished, FaultChecks checks);

 private:
  struct Orphans {
    std::shared_ptr<Event> finished;
    FaultChecks checks;
  };

  // These need the lock.
  std::shared_ptr<Failure> settle_locked(FaultCheck& check);
  std::shared_ptr<Failure> search(FaultCheck& root, bool exactly);
  void settle_finished_orphans();

  Driver& driver_;
  std::mutex mutex_;
  std::vector<DataFault*> free_slots_;
  std::uint64_t searches_ = 0;
  std::vector<FaultCheck*> to_visit_;
  std::deque<Orphans> orphans_;
};

}  // namespace ndops::detail
