#include "ops/common/cuda/reduce_plan.cuh"
#include "shape/views.hpp"

namespace ndops::reducing {
namespace {

/// Loads that a thread makes, of elements and of packs: at least enough to keep memory busy, and at most so many that
/// the last blocks to run leave the GPU idle.
constexpr int kFewestElements = 16, kMostElements = 128, kFewestPacks = 4, kMostPacks = 16;
constexpr int kResidentThreads = 2048;
constexpr int kLineBytes = 128;
constexpr std::int64_t kManyLanes = 1 << 16;

Lane lane_of(const LoopAxis<2>& axis) { return {axis.extent, axis.strides[0], axis.strides[1]}; }

/// The fastest axis, unless it is so short that it would leave nearly as many States as there were values.
int choose_lane(const Loop<2>& reduced) {
  constexpr int kLongEnough = 256;
  if (reduced.rank() == 0 || reduced[0].extent >= kLongEnough) return 0;
  return static_cast<int>(std::ranges::max_element(reduced, {}, &LoopAxis<2>::extent) - reduced.begin());
}

bool runs_inside(std::int64_t stride, const Lane& lane) { return Loop<1>::pace(stride) < Loop<1>::pace(lane.stride); }

/// Sets the shape of a block, and the length of a piece.
void share_out(SharedLanes& plan, std::int64_t inner, int element_size) {
  plan.packed = inner == 1 && plan.lane.stride == 1;
  const int unit = plan.packed ? std::max(kPackBytes / element_size, 1) : 1;
  const std::int64_t loads = ceil_div(plan.lane.length, unit);
  const int line = std::max(kLineBytes / element_size, kWarp);
  plan.columns = inner <= std::min(2 * line, kThreads) ? static_cast<int>(inner) : line;
  const std::int64_t resident = device_limits().multiprocessors * kResidentThreads;
  // Few segments make little to join, but there must be enough threads, and a warp's packs should span whole lines.
  const std::int64_t most = loads / (plan.packed ? kFewestPacks : kFewestElements);
  const std::int64_t fewest = loads / (plan.packed ? kMostPacks : kMostElements / 2);
  const std::int64_t to_coalesce = kLineBytes / (unit * element_size * plan.columns);
  const std::int64_t wanted = std::min(most, std::max({fewest, to_coalesce, 2 * resident / plan.lanes}));
  plan.segments = static_cast<int>(floor_power_of_two(std::clamp<std::int64_t>(wanted, 1, kThreads / plan.columns)));
  plan.groups = kThreads / (plan.columns * plan.segments);
  plan.blocks_per_piece = ceil_div(plan.lanes, plan.columns * plan.groups);

  const std::int64_t even_share = loads * plan.lanes / resident;
  const std::int64_t run =
      std::clamp<std::int64_t>(even_share, kFewestElements, plan.packed ? kMostPacks : kMostElements);
  const std::int64_t piece = run * plan.segments * unit;
  plan.piece_length = plan.lane.length <= 2 * piece ? std::max<std::int64_t>(plan.lane.length, 1)
                                                    : even_piece(plan.lane.length, piece, plan.segments * unit);
}

}  // namespace

Pass plan_pass(ReductionLoops loops, int element_size) {
  Pass pass{};
  SharedLanes& plan = pass.plan;
  plan.lane = lane_of(loops.reduced.take(choose_lane(loops.reduced)));
  plan.lanes = loops.kept.size() * loops.reduced.size();
  std::int64_t inner = 1;
  for (const Loop<2>* loop : {&loops.kept, &loops.reduced}) {
    for (const LoopAxis<2>& axis : *loop) inner *= runs_inside(axis.strides[0], plan.lane) ? axis.extent : 1;
  }
  share_out(plan, inner, element_size);
  const std::int64_t pieces = ceil_div(plan.lane.length, plan.piece_length);
  plan.partial = pieces > 1 || loops.reduced.rank() > 0;

  // In scratch the TADs come fastest, then the other reduced axes, then the pieces.
  Loop<3> starts;
  std::int64_t dense = 1;
  for (const auto& [extent, strides] : loops.kept) {
    starts.add({extent, {strides[0], plan.partial ? dense : strides[1], 0}});
    pass.rest.kept.add({extent, {dense, strides[1]}});
    dense *= extent;
  }
  pass.rest.reduced.add({loops.reduced.size() * pieces, {dense, 0}});
  for (const auto& [extent, strides] : loops.reduced) {
    starts.add({extent, {strides[0], dense, strides[1]}});
    dense *= extent;
  }
  plan.starts = starts.in_memory_order(kInput);
  plan.piece_stride = dense;
  pass.states = dense * pieces;
  return pass;
}

bool has_many_short_lanes(const ReductionLoops& loops, int element_size) {
  if (loops.reduced.rank() > 1 || loops.kept.size() < kManyLanes) return false;
  const std::int64_t length = loops.reduced.size();
  return length * element_size <= 2 * kPackBytes && (length < kFewestElements || element_size == 1);
}

ShortLanes plan_short_lanes(ReductionLoops loops) {
  ShortLanes plan{};
  plan.lane = lane_of(loops.reduced.take(0));
  const LoopAxis<2> inner = loops.kept.take(0);
  const LoopAxis<2> outer = loops.kept.take(0);
  constexpr int kBlockLanes = kThreads * kLanesPerThread;
  plan.walked = inner.extent >= 2 * kBlockLanes || outer.extent < kLanesPerThread ? 0 : 1;
  plan.columns = plan.walked == 0 ? kThreads : static_cast<int>(even_piece(inner.extent, kThreads, kWarp));
  plan.step = plan.walked == 0 ? kThreads : kThreads / plan.columns;
  plan.grid = BoxGrid({inner.extent, outer.extent, 1}, plan.walked == 0
                                                           ? BoxExtents{kBlockLanes, 1, 1}
                                                           : BoxExtents{plan.columns, plan.step * kLanesPerThread, 1});
  plan.strides[0] = inner.strides;
  plan.strides[1] = outer.strides;
  plan.batches = loops.kept;
  plan.blocks = plan.grid.boxes() * loops.kept.size();
  return plan;
}

Operand landing_place(Cuda on, const Reduction& job, const ReductionLoops& loops) {
  constexpr int kHeavyTadBytes = 1024;  // reading this much hides a scattered write
  const bool light = loops.reduced.size() * size_of(job.in.dtype) < kHeavyTadBytes;
  if (!light || loops.kept.size() < kManyLanes || loops.kept.fastest(kOutput) == 0 || loops.kept.fastest(kInput) != 0)
    return job.out;
  const ShapeInfo layout = dense_like(tads_of(job.in.layout, job.axes).starts);
  return {{job.out.dtype, layout}, on->scratch(job.out.dtype, job.out.shape()).data};
}

}  // namespace ndops::reducing
