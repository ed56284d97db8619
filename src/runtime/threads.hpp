// The CPU's threads, which are OpenMP's.
#pragma once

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

void run_on_threads(int threads, std::int64_t count, const std::function<void(std::int64_t, std::int64_t, int)>& work);

/// Calls `work(first, last, thread)` on ranges that cover `count` tasks. Threads are numbered from 0, and each takes
/// another range when it is free. `work` must not throw.
template <class Work>
void parallel_for(int threads, std::int64_t count, const Work& work) {
  if (threads > 1 && count > 1) run_on_threads(threads, count, std::cref(work));
  else if (count > 0) work(std::int64_t{0}, count, 0);
}

}  // namespace ndops::detail
