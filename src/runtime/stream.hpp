#pragma once

#include <deque>
#include <limits>
#include <shared_mutex>

#include "src/runtime/gpu.hpp"

namespace ndops::detail {

/// Counts what has been queued on a stream. Waiting for a tick waits for everything before it too.
using Tick = std::uint64_t;
/// Stands for whatever a stream holds at the time of a wait. It is for work that others queue, unseen by ndops.
inline constexpr Tick kLatest = std::numeric_limits<Tick>::max();

/// A CUDA stream as a timeline. Buffers remember their uses as ticks on it.
///
/// An event costs a fifth of a small op, so a launch only takes a tick. An event is recorded when something must wait,
/// and before any long stretch of work, so that a wait for an earlier tick does not include that work.
///
/// The handle is valid while the stream has a lease, which contexts hold. When the last one ends, a final event takes
/// the handle's place, so buffers may outlive both.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(std::shared_ptr<Gpu> gpu, StreamHandle handle, bool owned);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  Gpu& gpu() const { return *gpu_; }
  Driver& driver() const { return gpu_->driver(); }
  /// No two streams ever have the same one.
  std::uint64_t id() const { return id_; }
  /// Only for the holder of a lease.
  StreamHandle handle() const { return handle_; }
  bool is_owned() const { return owned_; }

  std::shared_ptr<void> lease();
  /// Calls `f(handle)` with the device current, if there still is a handle. Returns whether there was.
  template <class F>
  bool with_handle(F f) {
    const DeviceScope scope(driver(), gpu_->index());
    const std::shared_lock lock(handle_mutex_);
    if (usable_) f(*usable_);
    return usable_.has_value();
  }
  /// `StreamCache::keep` on this stream, if it still has a handle.
  bool keep(void* block, std::size_t bytes);
  bool is_capturing();

  /// Call it before queuing an op that touches this many bytes.
  void before_launch(std::size_t bytes);
  /// Call it when the caller takes the handle, and so may queue any amount of work.
  void before_foreign_work();
  /// Call it after queuing work. It returns that work's tick.
  Tick advance() { return ++ticks_; }
  /// The same, for a guard. Its user may still queue work with the pointer, so no event follows it until one is needed.
  Tick advance_for_guard() { return guard_tick_ = advance(); }
  /// Settles `check` once the work that is now queued has finished.
  void watch(std::shared_ptr<FaultCheck> check);

  /// Whether the tick is known to have finished. This asks the GPU nothing.
  bool has_finished(Tick tick) const { return tick <= finished_.load(std::memory_order_acquire); }
  /// The same, but it asks.
  bool poll(Tick tick);
  /// Blocks the host until the tick has finished.
  void wait(Tick tick);
  /// Makes later work on `waiter` wait for the tick.
  void hold_up(StreamHandle waiter, Tick tick);
  /// Makes later work on this stream wait for a tick of `leader`. Returns false if it has no handle to do so with.
  bool follow(Stream& leader, Tick tick);
  /// Throws a fault that finished work has met, if no read has and it is this thread's.
  void throw_unreported_fault();

 private:
  struct Marker {
    Tick tick = 0;
    /// Null if there is nothing to wait for.
    std::shared_ptr<Event> event;
  };
  struct Watched {
    Tick tick;
    std::shared_ptr<FaultCheck> check;
  };

  bool begin_lease();
  void end_lease();
  Marker marker_for(Tick tick);
  void mark_unmarked_work();
  // These three need `mutex_`.
  Marker add_marker(StreamHandle handle);
  Marker find_marker(Tick tick) const;
  void note_finished(Tick tick);

  const std::shared_ptr<Gpu> gpu_;
  const std::uint64_t id_;
  CUstream_st* const handle_;
  std::atomic<bool> owned_;
  std::atomic<Tick> ticks_ = 0, finished_ = 0, marked_ = 0, guard_tick_ = 0;
  std::atomic<std::size_t> unmarked_bytes_ = 0;

  /// Keeps `usable_` valid for a call that may be the user's code. Changing it takes both locks, this one first.
  std::shared_mutex handle_mutex_;
  /// Never held while the host waits for the GPU.
  std::mutex mutex_;
  int leases_ = 0;
  /// `handle_`, or `proxy_`, or neither.
  std::optional<StreamHandle> usable_;
  /// If the last lease ends in the caller's capture, this stream of ours joins the capture in place of the handle.
  std::optional<StreamHandle> proxy_;
  std::deque<Marker> markers_;
  std::deque<Watched> watched_;
  std::vector<std::weak_ptr<FaultCheck>> captured_checks_;
  std::vector<std::shared_ptr<Failure>> unreported_;
};

/// A tick on a stream.
struct StreamPoint {
  std::shared_ptr<Stream> stream;
  Tick tick;
};

}  // namespace ndops::detail
