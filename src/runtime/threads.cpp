#include "src/runtime/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "shape/fail.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace ndops {
namespace {

constexpr int kMostThreads = 1024;
std::atomic<int> chosen_threads = 0;

/// Tasks that a team takes from. Each thread starts on a share of its own, where an earlier op may have left data in
/// its cache, and then helps with the others'. The atomics also show ThreadSanitizer the order that OpenMP hides from
/// it.
class Queue {
 public:
  using Work = std::function<void(std::int64_t, std::int64_t, int)>;

  Queue(int threads, std::int64_t count, const Work& work)
      : work_(work), step_(std::max<std::int64_t>(count / threads / kRangesPerThread, 1)), shares_(threads) {
    const auto start_of = [&](std::int64_t i) { return count / threads * i + std::min(i, count % threads); };
    for (int i = 0; i < threads; ++i) {
      shares_[i].next = start_of(i);
      shares_[i].end = start_of(i + 1);
    }
    served_.store(0, std::memory_order_release);
  }
  ~Queue() { static_cast<void>(served_.load(std::memory_order_acquire)); }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  [[gnu::noinline]] void serve(int thread) {
    static_cast<void>(served_.load(std::memory_order_acquire));
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      auto& [next, end] = shares_[(thread + i) % shares_.size()];
      for (std::int64_t first = 0; next < end && (first = next.fetch_add(step_)) < end;) {
        work_(first, std::min(first + step_, end), thread);
      }
    }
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
  std::atomic<int> served_;
};

[[gnu::no_sanitize_thread]] void serve_as_team([[maybe_unused]] int threads, Queue& queue) {
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
  queue.serve(omp_get_thread_num());
#else
  queue.serve(0);
#endif
}

#ifdef _OPENMP
int default_threads() { return omp_in_parallel() != 0 ? 1 : std::min(omp_get_max_threads(), omp_get_num_procs()); }

// A child would wait for ever for the parent's team, so that is dismissed before a fork. Both start a new one.
[[maybe_unused]] const int kForkHandler = pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, {}, {});
#else
int default_threads() { return 1; }
#endif

}  // namespace

int cpu_threads() {
  const int chosen = chosen_threads;
  return chosen > 0 ? chosen : std::min(default_threads(), kMostThreads);
}

void set_cpu_threads(int count) {
  if (count < 0 || count > kMostThreads) {
    fail<ArgumentError>("set_cpu_threads: 'count' must be from 0 to {}, got {}", kMostThreads, count);
  }
  chosen_threads = count;
}

void detail::run_on_threads(int threads, std::int64_t count, const Queue::Work& work) {
  Queue queue(threads, count, work);
  serve_as_team(threads, queue);
}

}  // namespace ndops
