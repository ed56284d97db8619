// Chooses a map's rows, and the shape of its blocks.
#include <tuple>

#include "ops/engine/cuda/map_plan.cuh"
#include "ops/engine/tuning.hpp"

namespace ndops::detail::mapping {
namespace {

/// Joins the next loop to the row, if the row is short and the output runs on.
template <int Operands>
void join_rows(Plan<Operands>& plan, Loop<Operands>& rows, int per_pack) {
  const auto [extent, strides] = plan.row;
  const std::int64_t long_enough = extent % per_pack == 0 ? kMinWholePacks * per_pack : kMinRow;
  if (rows.rank() == 0 || extent == 0 || extent >= long_enough || strides[0] != 1 || rows[0].strides[0] != extent)
    return;
  const LoopAxis<Operands> next = rows.take(0);
  plan.row.extent *= next.extent;
  plan.period = extent;
  for (std::int64_t bit = 0; bit < 32; bit += extent) plan.period_bits |= 1U << bit;
  for (int k = 0; k < Operands; ++k) plan.jumps[k] = next.strides[k] - extent * strides[k];
}

/// The loop along which an input moves less than along the row, or -1.
template <int Operands>
int crossing_loop(const Plan<Operands>& plan, const Loop<Operands>& rows) {
  const auto order = Loop<Operands>::stride_order;
  for (int k = 1; k < Operands; ++k) {
    const std::int64_t stride = plan.row.strides[k], next = plan.jumps[k] + stride * plan.period.value();
    const int fastest = rows.fastest(k);
    if (fastest >= 0 && stride != 0 && order(rows[fastest].strides[k]) < std::min(order(stride), order(next)))
      return fastest;
  }
  return -1;
}

}  // namespace

template <std::size_t Inputs>
PlannedMap<1 + Inputs> plan_map(const Operand& out, std::array<const ShapeInfo*, Inputs> inputs, int per_pack,
                                bool may_join) {
  constexpr int kOperands = 1 + Inputs;
  Loop<kOperands> loop =
      std::apply([&](const auto*... in) { return loop_over(out.layout, *in...); }, inputs).in_memory_order(0);
  Plan<kOperands> plan{};
  plan.row = loop.take(0);
  if (may_join) join_rows(plan, loop, per_pack);
  plan.is_plain = plan.period_bits == 0 && plan.row.strides[0] == 1 &&
                  std::ranges::all_of(plan.row.strides, [](std::int64_t stride) { return stride == 0 || stride == 1; });
  const bool aligned = reinterpret_cast<std::uintptr_t>(out.data) % (per_pack * size_of(out.dtype)) == 0 &&
                       std::ranges::all_of(loop, [&](const auto& axis) { return axis.strides[0] % per_pack == 0; });
  const std::int64_t packs =
      ceil_div(plan.row.extent + (aligned || plan.row.strides[0] != 1 ? 0 : per_pack - 1), per_pack);
  const std::int64_t pairs = ceil_div(packs, 2);

  const int crossing = crossing_loop(plan, loop);
  if (crossing < 0 || pairs == 0) {
    plan.width = round_up(pairs, packs > kThreads ? kPacksPerLine : 1);
    plan.threads = plan.width.value() * loop.size();
    plan.rows = loop;
    return {plan, {ceil_div(plan.threads, kThreads), kThreads}};
  }

  Loop<kOperands> rows;
  rows.add(loop.take(crossing));
  for (const LoopAxis<kOperands>& axis : loop) rows.add(axis);
  plan.across = rows[0].extent;
  const std::int64_t tile_width = tile_width_for(per_pack);
  const std::int64_t widest =
      std::max<std::int64_t>(kThreads / std::max<std::int64_t>(plan.across, 1) / tile_width, 1) * tile_width;
  const int width = static_cast<int>(std::min(pairs, widest));
  plan.width = width;
  plan.height = kThreads / width;
  plan.row_step = !aligned && plan.height % per_pack == 0 ? per_pack : 1;
  plan.tiles_per_row = ceil_div(pairs, width);
  plan.tiles_across = ceil_div(plan.across, plan.height);
  plan.rows = rows;
  return {plan, {plan.tiles_per_row.value() * plan.tiles_across.value() * loop.size(), width * plan.height}};
}

template PlannedMap<2> plan_map(const Operand&, std::array<const ShapeInfo*, 1>, int, bool);
template PlannedMap<3> plan_map(const Operand&, std::array<const ShapeInfo*, 2>, int, bool);
template PlannedMap<4> plan_map(const Operand&, std::array<const ShapeInfo*, 3>, int, bool);

}  // namespace ndops::detail::mapping
