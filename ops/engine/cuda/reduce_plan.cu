// Chooses the axis that a pass reduces, and the shape of its blocks.
#include "ops/engine/cuda/reduce_plan.cuh"
#include "shape/views.hpp"

namespace ndops::detail::reducing {
namespace {

constexpr int kResidentThreads = 2048;
constexpr int kLineBytes = 128;

Slice slice_of(const LoopAxis<2>& axis) { return {axis.extent, axis.strides[0], axis.strides[1]}; }

/// The fastest axis, unless it is so short that it would leave nearly as many States as there were values.
int choose_axis(const Loop<2>& reduced) {
  if (reduced.rank() == 0 || reduced[0].extent >= kLongEnough) return 0;
  return static_cast<int>(std::ranges::max_element(reduced, {}, &LoopAxis<2>::extent) - reduced.begin());
}

bool runs_inside(std::int64_t stride, const Slice& slice) {
  return Loop<1>::stride_order(stride) < Loop<1>::stride_order(slice.stride);
}

/// Sets the shape of a block, and the length of a piece.
void share_out(SharedSlices& plan, std::int64_t inner, int element_size) {
  plan.packed = inner == 1 && plan.slice.stride == 1;
  const int unit = plan.packed ? std::max(kPackBytes / element_size, 1) : 1;
  const std::int64_t loads = ceil_div(plan.slice.length, unit);
  const int line = std::max(kLineBytes / element_size, kWarp);
  plan.columns = inner <= std::min(2 * line, kThreads) ? static_cast<int>(inner) : line;
  const std::int64_t resident = device_limits().multiprocessors * kResidentThreads;
  // Few parts make little to join, but there must be enough threads, and a warp's packs should span whole lines.
  std::int64_t max_parts = loads / (plan.packed ? kMinPacks : kMinElements);
  // Each part waits once more for the elements around the packs, which twice the packs make up for.
  if (plan.packed && element_size == 2 && plan.slice.length % unit != 0 && max_parts >= 4) max_parts /= 2;
  const std::int64_t min_parts = loads / (plan.packed ? kMaxPacks : kMaxElements / 2);
  const std::int64_t to_coalesce = kLineBytes / (unit * element_size * plan.columns);
  const std::int64_t wanted = std::min(max_parts, std::max({min_parts, to_coalesce, 2 * resident / plan.slices}));
  plan.parts = static_cast<int>(floor_power_of_two(std::clamp<std::int64_t>(wanted, 1, kThreads / plan.columns)));
  plan.groups = kThreads / (plan.columns * plan.parts);
  plan.blocks_per_piece = ceil_div(plan.slices, plan.columns * plan.groups);

  const std::int64_t even_share = loads * plan.slices / resident;
  const std::int64_t run = std::clamp<std::int64_t>(even_share, kMinElements, plan.packed ? kMaxPacks : kMaxElements);
  const std::int64_t piece = run * plan.parts * unit;
  plan.piece_length = plan.slice.length <= 2 * piece ? std::max<std::int64_t>(plan.slice.length, 1)
                                                     : even_piece(plan.slice.length, piece, plan.parts * unit);
}

void find_covered(SharedSlices& plan, const Loop<3>& starts, int element_size) {
  const std::int64_t bytes = plan.slice.length * element_size;
  if (!plan.packed || bytes < kPackBytes || bytes >= kLongSliceBytes) return;
  plan.first_covered = kPackBytes / element_size;
  plan.end_covered = -plan.first_covered;
  for (const auto& [extent, strides] : starts)
    (strides[kInput] < 0 ? plan.first_covered : plan.end_covered) += (extent - 1) * strides[kInput];
}

}  // namespace

Pass plan_pass(ReductionLoops loops, int element_size) {
  Pass pass{};
  SharedSlices& plan = pass.plan;
  plan.slice = slice_of(loops.reduced.take(choose_axis(loops.reduced)));
  plan.slices = loops.kept.size() * loops.reduced.size();
  std::int64_t inner = 1;
  for (const Loop<2>* loop : {&loops.kept, &loops.reduced}) {
    for (const LoopAxis<2>& axis : *loop) inner *= runs_inside(axis.strides[0], plan.slice) ? axis.extent : 1;
  }
  share_out(plan, inner, element_size);
  const std::int64_t pieces = ceil_div(plan.slice.length, plan.piece_length);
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
  if (pieces == 1) find_covered(plan, starts, element_size);
  plan.piece_stride = dense;
  pass.states = dense * pieces;
  return pass;
}

bool has_many_short_slices(const ReductionLoops& loops, int element_size) {
  if (loops.reduced.rank() > 1 || loops.kept.size() < kManySlices) return false;
  const std::int64_t length = loops.reduced.size();
  return length * element_size <= 2 * kPackBytes && (length < kMinElements || element_size == 1);
}

ShortSlices plan_short_slices(ReductionLoops loops) {
  ShortSlices plan{};
  plan.slice = slice_of(loops.reduced.take(0));
  const LoopAxis<2> inner = loops.kept.take(0);
  const LoopAxis<2> outer = loops.kept.take(0);
  constexpr int kBlockSlices = kThreads * kSlicesPerThread;
  plan.looped = inner.extent >= 2 * kBlockSlices || outer.extent < kSlicesPerThread ? 0 : 1;
  plan.columns = plan.looped == 0 ? kThreads : static_cast<int>(even_piece(inner.extent, kThreads, kWarp));
  plan.step = plan.looped == 0 ? kThreads : kThreads / plan.columns;
  plan.grid = TileGrid(
      {inner.extent, outer.extent, 1},
      plan.looped == 0 ? TileExtents{kBlockSlices, 1, 1} : TileExtents{plan.columns, plan.step * kSlicesPerThread, 1});
  plan.strides[0] = inner.strides;
  plan.strides[1] = outer.strides;
  plan.batches = loops.kept;
  plan.blocks = plan.grid.tiles() * loops.kept.size();
  return plan;
}

std::optional<ArrayInfo> staging_output(const Reduction& job, const ReductionLoops& loops) {
  const bool light = loops.reduced.size() * size_of(job.in.dtype) < kHeavyTadBytes;
  if (!light || loops.kept.size() < kManySlices || loops.kept.fastest(kOutput) == 0 || loops.kept.fastest(kInput) != 0)
    return std::nullopt;
  return ArrayInfo{job.out.dtype, dense_like(tads_of(job.in.layout, job.axes).starts)};
}

}  // namespace ndops::detail::reducing
