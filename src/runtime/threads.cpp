#include "src/runtime/threads.hpp"

#include <omp.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "shape/fail.hpp"

namespace ndops {

using namespace detail;

namespace {

constexpr int kMaxThreads = 1024;
std::atomic<int> chosen_threads = 0;

/// Tasks that a team takes from. Each thread starts on a share of its own, where an earlier op may have left data in
/// its cache, and then helps with the others'. The atomics also show ThreadSanitizer the order that OpenMP hides from
/// it.
class Queue {
 public:
  Queue(int threads, std::int64_t count, const Work& work)
      : work_(work), step_(std::max<std::int64_t>(count / threads / kRangesPerThread, 1)), shares_(threads) {
    const auto start_of = [&](std::int64_t i) { return count / threads * i + std::min(i, count % threads); };
    for (int i = 0; i < threads; ++i) {
      shares_[i].next = start_of(i);
      shares_[i].end = start_of(i + 1);
    }
    std::fegetenv(&float_modes_);
    served_.store(0, std::memory_order_release);
  }
  ~Queue() { static_cast<void>(served_.load(std::memory_order_acquire)); }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  [[gnu::noinline]] void serve(int thread) {
    static_cast<void>(served_.load(std::memory_order_acquire));
    // Every thread rounds, and flushes subnormals, as the caller does. Otherwise results would depend on who ran what.
    std::fenv_t own_modes;
    std::fegetenv(&own_modes);
    std::fesetenv(&float_modes_);
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      auto& [next, end] = shares_[(thread + i) % shares_.size()];
      for (std::int64_t first = 0; next < end && (first = next.fetch_add(step_)) < end;) {
        work_(first, std::min(first + step_, end), thread);
      }
    }
    std::fesetenv(&own_modes);
    ++served_;
  }

 private:
  static constexpr int kRangesPerThread = 16, kCacheLine = 64;

  struct alignas(kCacheLine) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  const Work& work_;
  std::int64_t step_;
  std::vector<Share> shares_;
  std::fenv_t float_modes_{};
  std::atomic<int> served_;
};

[[gnu::no_sanitize_thread]] void serve_as_team([[maybe_unused]] int threads, Queue& queue) {
#pragma omp parallel num_threads(threads)
  queue.serve(omp_get_thread_num());
}

/// A thread that leads teams on behalf of another.
///
/// In a forked child, the thread that forked still counts on the parent's team, and would wait for it for ever.
/// Dismissing that team before the fork would destroy the program's threadprivate data. A new thread has no team.
class Deputy {
 public:
  Deputy() {
    std::thread([this] {
      for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
        changed_.wait(lock, [&] { return job_ != nullptr; });
        (*std::exchange(job_, nullptr))();
      }
    }).detach();
  }

  void run(const std::function<void()>& job) {
    std::unique_lock lock(mutex_);
    job_ = &job;
    changed_.notify_all();
    changed_.wait(lock, [&] { return job_ == nullptr; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* job_ = nullptr;
};

thread_local bool has_forked = false;
/// Never destroyed, since its thread never ends.
Deputy* deputy = nullptr;

[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  has_forked = true;
  deputy = nullptr;
});

/// Runs `job` on a thread that can start teams.
template <class Job>
void lead_teams(const Job& job) {
  if (!has_forked) return job();
  if (deputy == nullptr) deputy = new Deputy;
  deputy->run(job);
}

/// LLVM's OpenMP counts the cores only once. The affinity says nothing, though, where OpenMP itself has pinned this
/// thread.
int usable_cores() {
  cpu_set_t cores;
  const bool follows_affinity =
      omp_get_proc_bind() == omp_proc_bind_false && sched_getaffinity(0, sizeof cores, &cores) == 0;
  return follows_affinity ? CPU_COUNT(&cores) : omp_get_num_procs();
}

int default_threads() {
  const int cores = omp_in_parallel() != 0 ? 1 : usable_cores();
  // LLVM's OpenMP unpins a thread that asks for the limit, so a thread on one core does not ask.
  return cores == 1 ? 1 : std::min(omp_get_max_threads(), cores);
}

}  // namespace

int cpu_threads() {
  const int chosen = chosen_threads;
  return chosen > 0 ? chosen : std::min(default_threads(), kMaxThreads);
}

void set_cpu_threads(int count) {
  if (count < 0 || count > kMaxThreads) {
    fail<ArgumentError>("set_cpu_threads: 'count' must be from 0 to {}, got {}", kMaxThreads, count);
  }
  chosen_threads = count;
}

void detail::parallel_for(int threads, std::int64_t count, Work work) {
  if (count <= 0) return;
  if (threads <= 1 || count == 1) return work(0, count, 0);
  Queue queue(threads, count, work);
  lead_teams([&] { serve_as_team(threads, queue); });
}

// OpenBLAS's threads wait for each other, and would do so for ever in a team that is smaller than it asked for.
void detail::call_blas(const std::function<void()>& call) {
  lead_teams([&] {
    const int is_dynamic = omp_get_dynamic(), limit = omp_get_max_active_levels() == 0 ? 1 : omp_get_thread_limit();
    if (is_dynamic == 0 && limit >= kMaxThreads) return call();
    const int wanted = omp_get_max_threads();
    omp_set_dynamic(0);
    omp_set_num_threads(std::min(wanted, limit));
    call();
    omp_set_num_threads(wanted);
    omp_set_dynamic(is_dynamic);
  });
}

}  // namespace ndops
