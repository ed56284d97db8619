#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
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

/// Prints the median time of each call. The rounds interleave, so that a drift in the machine's speed reaches all
/// alike.
inline void report_interleaved(const std::vector<std::pair<const char*, std::function<void()>>>& calls, int repeats,
                               int rounds) {
  std::vector<std::vector<double>> times(calls.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < calls.size(); ++i) times[i].push_back(time_batch(calls[i].second, repeats));
  }
  std::cout << "id,ndops_ms\n";
  for (std::size_t i = 0; i < calls.size(); ++i) std::cout << calls[i].first << ',' << median(times[i]) << '\n';
}

}  // namespace bench
