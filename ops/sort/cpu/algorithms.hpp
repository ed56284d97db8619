// The CPU's ways to sort. Each takes a job whose rows are dense, and the loop over them.
#pragma once

#include "ops/sort/rows.hpp"
#include "ops/sort/tuning.hpp"

namespace ndops::detail::sorting {

/// For keys alone, of 8 or 16 bits.
void sort_by_counting(Cpu launch, const SortJob& job, const Loop<4>& rows);
void sort_by_comparing(Cpu launch, const SortJob& job, const Loop<4>& rows);
/// For a job that keeps at most 1 / kSelectedPart of each row.
void select_by_threshold(Cpu launch, const SortJob& job, const Loop<4>& rows);

/// Whether the threads should work together on one row after another, rather than take a row each.
inline bool threads_share_rows(int threads, std::int64_t rows, std::int64_t length) {
  return threads > 1 && length >= kMinSharedLength && rows < 4 * threads && rows % threads != 0;
}

}  // namespace ndops::detail::sorting
