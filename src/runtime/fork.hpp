// What a forked child may rely on. CUDA does not survive a fork, and a child that calls it may hang.
#pragma once

#include <pthread.h>

#include <memory>

namespace ndops::detail {

/// Call it before CUDA starts.
void watch_for_forks();
/// Whether this process was forked after that.
bool is_forked_child();
/// Throws DeviceError if it was.
void refuse_forked_child();

/// The one `Mutex` of `Owner`, which is never destroyed. A fork waits for it, so a child never inherits it from a
/// thread that it does not inherit. Take no other such mutex while you hold it.
template <class Owner, class Mutex>
Mutex& fork_safe_mutex();

/// Each is made as the library loads. A first use would wait for any fork that is under way, to add its handlers, and
/// the child would then find the mutex for ever half made.
template <class Owner, class Mutex>
const Mutex* const kMadeAtLoad = &fork_safe_mutex<Owner, Mutex>();

template <class Owner, class Mutex>
Mutex& fork_safe_mutex() {
  static_cast<void>(&kMadeAtLoad<Owner, Mutex>);
  static Mutex* mutex = nullptr;
  [[maybe_unused]] static const int kHandlers = [] {
    mutex = new Mutex;
    // The child makes it anew, because some mutexes can be unlocked only by the thread that locked them.
    return pthread_atfork([] { mutex->lock(); }, [] { mutex->unlock(); }, [] { std::construct_at(mutex); });
  }();
  return *mutex;
}

}  // namespace ndops::detail
