// The CPU's engine for ops whose addresses depend on their data.
#pragma once

#include "ops/engine/cpu/results.hpp"
#include "shape/loop.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail {

/// The innermost loop, with extent 1 if there is none.
template <int N>
LoopAxis<N> innermost(const Loop<N>& loop) {
  return loop.rank() > 0 ? loop[0] : LoopAxis<N>();
}

/// Calls `visit(first offsets, count)` for each run of the innermost loop, among the visits from `first` up to `last`.
template <int N, class Visit>
void for_each_run(Loop<N> loop, std::int64_t first, std::int64_t last, Visit visit) {
  if (first >= last) return;
  const LoopAxis<N> run = loop.take(0);
  std::int64_t skipped = first % run.extent, left = last - first;
  loop.for_each(first / run.extent, (last - 1) / run.extent + 1, [&](Offsets<N> at) {
    for (int k = 0; k < N; ++k) at[k] += skipped * run.strides[k];
    const std::int64_t count = std::min(left, run.extent - skipped);
    visit(at, count);
    left -= count;
    skipped = 0;
  });
}

/// As `Loop::for_each`, with the innermost loop's state in registers. `visit` should capture by copy, so that no store
/// can alias what it holds.
template <int N, class Visit>
void visit_range(const Loop<N>& loop, std::int64_t first, std::int64_t last, Visit visit) {
  for_each_run(loop, first, last, [&, strides = innermost(loop).strides](Offsets<N> at, std::int64_t count) {
    for (const Offsets<N> step = strides; count > 0; --count) {
      visit(at);
      for (int k = 0; k < N; ++k) at[k] += step[k];
    }
  });
}

/// Calls `f(offsets, the visit's number)` for each of a loop's visits.
template <int N, class F>
void visit_all(Cpu, const Loop<N>& loop, F f) {
  parallel_for(threads_for(loop.size()), loop.size(), [&](std::int64_t first, std::int64_t last, int) {
    visit_range(loop, first, last, [f, number = first](const Offsets<N>& offsets) mutable { f(offsets, number++); });
  });
}

/// Calls `f` for `count` numbers, as `visit_all` would, but in order: it throws at the first report.
template <class F>
void check_all(Cpu launch, std::int64_t count, F f, const FaultReport& report) {
  for (std::int64_t number = 0; number < count; ++number) {
    f(Offsets<1>{number}, number);
    throw_if_reported(launch, report);
  }
}

}  // namespace ndops::detail
