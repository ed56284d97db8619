// A thread for each visit of a loop: the engine of the ops whose addresses depend on their data.
#pragma once

#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/tuning.hpp"

namespace ndops::detail {

template <int N, class F>
__global__ void __launch_bounds__(kVisitThreads)
    visit_kernel(const __grid_constant__ DeviceLoop<N> loop, std::int64_t visits, const __grid_constant__ F f) {
  if (const std::int64_t number = thread_in_grid(); number < visits) f(loop(number), number);
}

/// Calls `f(offsets, the visit's number)` for each of a loop's visits, in any order.
template <int N, class F>
void visit_all(Cuda launch, const Loop<N>& loop, F f) {
  launch_kernel(launch, visit_kernel<N, F>, {ceil_div(loop.size(), kVisitThreads), kVisitThreads}, loop, loop.size(),
                f);
}

/// Calls `f` for `count` numbers, as `visit_all` would. What it reports is met when the results are read.
template <class F>
void check_all(Cuda launch, std::int64_t count, F f, const FaultReport& /*report*/) {
  visit_all(launch, counted_loop(count), f);
}

}  // namespace ndops::detail
