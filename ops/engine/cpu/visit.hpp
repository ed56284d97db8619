// The CPU's engine for ops whose addresses depend on their data.
#pragma once

#include "ops/engine/backend.hpp"
#include "shape/loop.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail {

/// In place of `Cpu`, for visits that must be made one after another.
struct InOrder {};

/// Calls `f(offsets, the visit's number)` for each of a loop's visits.
template <class Backend, int N, class F>
void visit_all(Backend, const Loop<N>& loop, F f) {
  const int threads = std::same_as<Backend, InOrder> ? 1 : threads_for(loop.size());
  parallel_for(threads, loop.size(), [&](std::int64_t first, std::int64_t last, int) {
    loop.for_each(first, last, [&, number = first](const Offsets<N>& offsets) mutable { f(offsets, number++); });
  });
}

}  // namespace ndops::detail
