// The CPU's reduction engine.
#pragma once

#include "ops/common/backend.hpp"
#include "ops/common/reduction.hpp"

namespace ndops {

template <class Reducer>
void reduce(Cpu, const Reduction& job, const Reducer& reducer) {
  // TADs that are neighbours in memory advance together, and a Partial takes a bounded number of values.
  constexpr std::int64_t kColumnsTogether = 256, kLongestRun = 4096;
  ReductionLoops loops = loops_of(job, Reducer::kWantsPositions);
  const LoopAxis<2> lane = loops.reduced.take(0);
  const bool has_columns = loops.kept.rank() > 0 && std::abs(loops.kept[0].strides[0]) < std::abs(lane.strides[0]);
  const LoopAxis<2> columns = loops.kept.take(has_columns ? 0 : -1);

  const auto reduce_columns = [&](const typename Reducer::Value* in, std::int64_t out, std::int64_t count) {
    typename Reducer::State states[kColumnsTogether];
    typename Reducer::Partial partials[kColumnsTogether];
    std::fill_n(states, count, reducer.identity());
    loops.reduced.for_each([&](const Offsets<2>& at) {
      for (std::int64_t first = 0; first < lane.extent; first += kLongestRun) {
        std::fill_n(partials, count, reducer.start());
        for (int i = 0; i < std::min(kLongestRun, lane.extent - first); ++i) {
          const auto* row = in + at[0] + (first + i) * lane.strides[0];
          for (std::int64_t c = 0; c < count; ++c) reducer.add(partials[c], row[c * columns.strides[0]], i);
        }
        for (std::int64_t c = 0; c < count; ++c) {
          const auto state = reducer.finish(partials[c], at[1] + first * lane.strides[1], lane.strides[1]);
          states[c] = reducer.combine(states[c], state);
        }
      }
    });
    for (std::int64_t c = 0; c < count; ++c) reducer.store(job.out.data, out + c * columns.strides[1], states[c]);
  };
  loops.kept.for_each([&](const Offsets<2>& at) {
    for (std::int64_t first = 0; first < columns.extent; first += kColumnsTogether) {
      reduce_columns(job.in.as<typename Reducer::Value>() + at[0] + first * columns.strides[0],
                     at[1] + first * columns.strides[1], std::min(kColumnsTogether, columns.extent - first));
    }
  });
}

}  // namespace ndops
