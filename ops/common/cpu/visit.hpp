#pragma once

#include "ops/common/backend.hpp"
#include "shape/loop.hpp"

namespace ndops {

/// Calls `f(offsets, the visit's number)` for each of a loop's visits.
template <int N, class F>
void visit_all(Cpu, const Loop<N>& loop, F f) {
  std::int64_t number = 0;
  loop.for_each([&](const Offsets<N>& offsets) { f(offsets, number++); });
}

}  // namespace ndops
