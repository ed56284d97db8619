// Cuts a reduction into tasks for the CPU's threads.
#include "ops/engine/cpu/reduce.hpp"

#include "ops/engine/tuning.hpp"

namespace ndops::detail {

ReducePlan::ReducePlan(const Reduction& job, bool with_positions, std::int64_t longest_dense_run) {
  auto [kept, reduced] = loops_of(job, with_positions);
  slice = reduced.take(0);
  columns = kept.take(0);
  const bool interleave = columns.extent > 1 && std::abs(columns.strides[0]) < std::abs(slice.strides[0]);
  abreast = columns.extent >= kMinAbreast && (slice.extent < kMinAbreast || interleave);
  // TADs that interleave share a task, so that memory is read once. So do those whose runs alternate, as the channels
  // of a batch of images do, so that it is read in long stretches.
  const bool alternate = reduced.rank() > 0 && std::abs(columns.strides[0]) < std::abs(reduced[0].strides[0]);
  const std::int64_t stretch = alternate ? kAlternatingStretch : kRun / reduced.size();
  group = abreast || interleave ? kColumns : std::clamp<std::int64_t>(stretch / slice.extent, 1, kColumns);

  run = !abreast && slice.strides[0] == 1 ? longest_dense_run : kRun;
  runs.add(pieces_of<1>(slice, run, 0));
  for (const LoopAxis<2>& axis : reduced) runs.add(with_counters<1>(axis));

  LoopAxis<5> groups = pieces_of<3>(columns, group, 0);
  groups.strides[4] = group;
  tasks.add(groups);
  std::int64_t tads = columns.extent;
  for (const LoopAxis<2>& axis : kept) {
    tasks.add({axis.extent, {axis.strides[0], axis.strides[1], 0, 0, tads}});
    tads *= axis.extent;
  }

  runs_per_part = runs.size();
  if (const std::int64_t most = std::min(kEnoughTasks, job.in.size() / kMinPerPart); most > tasks.size()) {
    runs_per_part = ceil_div(runs.size(), most / tasks.size());
    parts = ceil_div(runs.size(), runs_per_part);
    tasks.add({parts, {0, 0, 0, 1, 0}});
  }
}

}  // namespace ndops::detail
