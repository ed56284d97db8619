#include "src/runtime/owners.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <thread>
#include <utility>

#include "src/runtime/fork.hpp"

namespace ndops::detail {
namespace {

using namespace std::chrono_literals;

struct Pending {
  std::vector<StreamPoint> work;
  std::shared_ptr<void> owner;

  /// Work on a device that has failed will never run, so it counts as finished.
  bool is_finished() const {
    bool finished = true;
    ignoring_errors([&] {
      finished = std::ranges::all_of(work, [](const StreamPoint& point) { return point.stream->poll(point.tick); });
    });
    return finished;
  }
  /// The user did not choose this moment, so a deleter that calls cudaFree must not spoil a capture.
  void release() {
    ignoring_errors([&] {
      Gpu& gpu = work.front().stream->gpu();
      const DeviceScope scope(gpu.driver(), gpu.index());
      gpu.driver().call_outside_capture([&] { owner.reset(); });
    });
  }
  void wait() const {
    for (const StreamPoint& point : work) ignoring_errors([&] { point.stream->wait(point.tick); });
  }
};

/// A deleter may call CUDA, which a stream's host callback may not, so a thread polls. It runs only while there are
/// owners. No deleter runs under the lock.
class Owners {
 public:
  static Owners& instance() {
    static auto* const kInstance = new Owners;  // never destroyed: global arrays may outlive it
    return *kInstance;
  }

  void add(Pending pending) {
    // This is registered after CUDA's own handler, so it runs while CUDA still works.
    [[maybe_unused]] static const int kExitHandler = std::atexit([] { instance().finish(); });
    std::unique_lock lock(mutex_);
    if (exiting_) {
      lock.unlock();
      return pending.wait();
    }
    pending_.push_back(std::move(pending));
    if (!polling_) std::thread([this] { poll(); }).detach();
    polling_ = true;
  }

  void release_after(const std::function<void()>& wait) {
    // The thread stands aside meanwhile. Otherwise it could still be in a deleter when the wait returns.
    ++waiters_;
    const std::shared_ptr<void> resume(nullptr, [this](void*) { --waiters_; });
    wait();
    std::unique_lock lock(mutex_);
    release_finished(lock);
  }

 private:
  void release_finished(std::unique_lock<std::mutex>& lock) {
    std::list<Pending> finished;
    for (auto next = pending_.begin(); next != pending_.end();) {
      if (const auto each = next++; each->is_finished()) finished.splice(finished.end(), pending_, each);
    }
    lock.unlock();
    for (Pending& pending : finished) pending.release();
    finished.clear();
    lock.lock();
  }

  void poll() {
    std::unique_lock lock(mutex_);
    while (!pending_.empty()) {
      changed_.wait_for(lock, 1ms);
      if (waiters_ == 0) release_finished(lock);
    }
    polling_ = false;
    changed_.notify_all();
  }

  void finish() {
    if (is_forked_child()) return;
    std::unique_lock lock(mutex_);
    exiting_ = true;
    const std::list<Pending> left = std::exchange(pending_, {});
    changed_.wait_for(lock, 1s, [&] { return !polling_; });  // a deleter may be stuck on a lock of this thread's
    lock.unlock();
    for (const Pending& pending : left) pending.wait();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Pending> pending_;
  std::atomic<int> waiters_ = 0;
  bool polling_ = false, exiting_ = false;
};

}  // namespace

void release_after(std::vector<StreamPoint> work, std::shared_ptr<void> owner) {
  Pending pending{std::move(work), std::move(owner)};
  if (!is_forked_child() && !pending.is_finished()) Owners::instance().add(std::move(pending));
}

void release_owners_after(const std::function<void()>& wait) { Owners::instance().release_after(wait); }

}  // namespace ndops::detail
