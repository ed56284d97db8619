#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <ndops/context.hpp>
#include <vector>

namespace bench {

/// Milliseconds for each of `calls` back-to-back calls on the current context, by the host's clock.
inline double time_batch(const std::function<void()>& call, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  ndops::Context::current().synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / calls;
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The median of some batches, each of up to 8 calls or 20 ms, after a warm-up. peers.py times the same way.
inline double milliseconds(const std::function<void()>& call, int batches) {
  time_batch(call, 1);
  const int calls = std::clamp(static_cast<int>(20 / time_batch(call, 1)), 1, 8);
  std::vector<double> times(batches);
  for (double& time : times) time = time_batch(call, calls);
  return median(times);
}

}  // namespace bench
