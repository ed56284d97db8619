#include "src/runtime/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "shape/fail.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace ndops {
namespace {

constexpr int kMostThreads = 1024;
std::atomic<int> chosen_threads = 0;

/// Tasks that a team takes from. Its atomics also order memory, which shows ThreadSanitizer what OpenMP hides from it.
class Queue {
 public:
  using Work = std::function<void(std::int64_t, std::int64_t, int)>;

  Queue(int threads, std::int64_t count, const Work& work)
      : work_(work), count_(count), step_(std::max<std::int64_t>(count / threads / kRangesPerThread, 1)) {
    members_.store(0, std::memory_order_release);
  }
  ~Queue() { static_cast<void>(next_.load(std::memory_order_acquire)); }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  [[gnu::noinline]] void serve() {
    static_cast<void>(members_.load(std::memory_order_acquire));
    const int thread = members_++;
    const std::int64_t count = count_, step = step_;
    for (std::int64_t first = 0; (first = next_.fetch_add(step)) < count;) {
      work_(first, std::min(first + step, count), thread);
    }
  }

 private:
  static constexpr int kRangesPerThread = 16;

  const Work& work_;
  std::int64_t count_, step_;
  std::atomic<std::int64_t> next_ = 0;
  std::atomic<int> members_;
};

[[gnu::no_sanitize_thread]] void serve_as_team([[maybe_unused]] int threads, Queue& queue) {
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
#endif
  queue.serve();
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
