// The CPU's ways to sort. Each takes a job whose lanes are dense, and the loop over them.
#pragma once

#include "ops/sort/lanes.hpp"

namespace ndops::sorting {

/// For keys alone, of 8 or 16 bits.
void sort_by_counting(Cpu on, const SortJob& job, const Loop<4>& lanes);
void sort_by_comparing(Cpu on, const SortJob& job, const Loop<4>& lanes);
/// For a job that keeps at most this part of each lane.
void select_by_threshold(Cpu on, const SortJob& job, const Loop<4>& lanes);
inline constexpr std::int64_t kSelectedPart = 8;

/// Whether the threads should work together on one lane after another, rather than take a lane each.
inline bool threads_share_lanes(int threads, std::int64_t lanes, std::int64_t length) {
  return threads > 1 && length >= 1 << 16 && lanes < 4 * threads && lanes % threads != 0;
}

}  // namespace ndops::sorting
