// The CPU's threads, which are OpenMP's.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <ndops/cpu.hpp>

namespace ndops::detail {

/// How many threads are worth waking for a pass over this many elements.
inline int threads_for(std::int64_t elements) {
  constexpr std::int64_t kMinPerThread = 1 << 15;
  if (elements < 2 * kMinPerThread) return 1;
  return static_cast<int>(std::min<std::int64_t>(cpu_threads(), elements / kMinPerThread));
}

/// A reference to what does a range of tasks. Unlike a std::function it costs little to compile, for hundreds of
/// kernels.
class Work {
 public:
  template <class F>
  Work(const F& f)
      : body_(&f), call_([](const void* body, std::int64_t first, std::int64_t last, int thread) {
          (*static_cast<const F*>(body))(first, last, thread);
        }) {}

  void operator()(std::int64_t first, std::int64_t last, int thread) const { call_(body_, first, last, thread); }

 private:
  const void* body_;
  void (*call_)(const void*, std::int64_t, std::int64_t, int);
};

/// Calls `work(first, last, thread)` on ranges that cover `count` tasks. Threads are numbered from 0, and each takes
/// another range when it is free. `work` must not throw.
void parallel_for(int threads, std::int64_t count, Work work);

/// Every call of BLAS or LAPACK goes through this, since they may start teams of OpenMP's. `call` must not throw.
void call_blas(const std::function<void()>& call);

}  // namespace ndops::detail
