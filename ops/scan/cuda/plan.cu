#include <numeric>
#include <optional>
#include <utility>

#include "ops/scan/cuda/plan.cuh"

namespace ndops::scanning {
namespace {

/// Rows up to this long are taken whole; longer ones are cut into strips.
constexpr int kWholeRowBytes = 680, kStripBytes = 256;
/// The least that a stacked tile takes of the output's rows, and of the input's if they run along `outer`.
constexpr int kLeastRowBytes = 128, kLeastAcross = 16;
/// Shared memory that the kernel holds beside its tile.
constexpr int kStaticSharedBytes = kThreads * 48 + (2 << 10);
constexpr int kPrefetchAheadBytes = 1 << 20, kMostStripsToPrefetch = 32;
constexpr int kShortestGoodRunBytes = 48;

struct TileAxes {
  LoopAxis<3> axes[3];
  Loop<3> batches;
  /// Whether the input is contiguous along another axis than the output, and whether that is `outer`.
  bool turned = false, input_along_outer = false;

  explicit TileAxes(const ScanJob& job)
      : batches(loop_around(job.axis, job.out.layout, job.values.layout, job.weights.layout).in_memory_order(kOut)) {
    axes[kLane] = axis_of(job.axis, job.out.layout, job.values.layout, job.weights.layout);
    if (batches.rank() > 0 && pace(batches[0], kOut) < pace(axes[kLane], kOut)) axes[kInner] = batches.take(0);
    const int fastest = batches.fastest(kValues);
    const auto inner_pace = pace(axes[kInner], kValues);
    const auto lane_pace = pace(axes[kLane], kValues);
    input_along_outer = fastest >= 0 && pace(batches[fastest], kValues) < std::min(inner_pace, lane_pace);
    turned = input_along_outer || (axes[kInner].extent > 1 && lane_pace < inner_pace);
    axes[kOuter] = batches.take(input_along_outer ? fastest : 0);
  }

  /// Makes `outer` the fastest of the batch axes, so that the chunks of a lane are consecutive tiles.
  void batch_outer() {
    Loop<3> wider;
    wider.add(std::exchange(axes[kOuter], {}));
    for (const LoopAxis<3>& axis : batches) wider.add(axis);
    batches = wider;
  }

  std::int64_t extent(TileAxis axis) const { return axes[axis].extent; }
  /// A turned tile is written across its rows or lanes, so they are kept an odd distance apart.
  std::int64_t spaced(std::int64_t count) const { return turned ? count | 1 : count; }

 private:
  static std::uint64_t pace(const LoopAxis<3>& axis, int operand) {
    return Loop<3>::pace(axis.extent > 1 ? axis.strides[operand] : 0);
  }
};

struct Tile {
  std::int64_t inner, outer, lane;
  std::int64_t width, pitch, outer_pitch, rows, period;
};

std::optional<Tile> stacked_tile(const TileAxes& axes, int capacity, int size) {
  const std::int64_t period = axes.input_along_outer ? axes.spaced(axes.extent(kLane)) : axes.extent(kLane);
  const std::int64_t least_outer =
      axes.input_along_outer ? std::min<std::int64_t>(axes.extent(kOuter), kLeastAcross) : 1;
  const std::int64_t room = capacity / (period * least_outer);
  std::int64_t inner = axes.extent(kInner);
  if (axes.spaced(inner) > room) {
    const int unit = std::min(kLeastRowBytes / size, axes.turned ? kWarp : kThreads);
    if (axes.spaced(unit) > room) return std::nullopt;
    inner = even_piece(inner, axes.turned ? room - 1 : room, unit);
  }
  if (axes.input_along_outer && axes.extent(kOuter) > kWarp * 2) inner = even_piece(inner, 4 * kWarp, kWarp);
  const std::int64_t pitch = axes.spaced(inner);
  const std::int64_t outer = even_piece(axes.extent(kOuter), capacity / (period * pitch), kPackBytes / size);
  return Tile{inner, outer, axes.extent(kLane), inner, pitch, period * pitch, outer * period, period};
}

Tile chunked_tile(const TileAxes& axes, int capacity, int size) {
  std::int64_t inner = axes.extent(kInner);
  std::int64_t outer = 1;
  if (axes.input_along_outer) {
    const std::int64_t room = kThreads / std::min<std::int64_t>(axes.extent(kOuter), kLeastAcross - 1);
    if (axes.spaced(inner) > room) inner = std::min<std::int64_t>(floor_power_of_two(room - 1), kStripBytes / size);
    outer = even_piece(axes.extent(kOuter), std::min<std::int64_t>(kThreads / axes.spaced(inner), kStripBytes / size));
  } else if (inner * size > kWholeRowBytes || inner > kThreads) {
    inner = even_piece(inner, kStripBytes / size, kWarp / size);
  }
  const std::int64_t outer_pitch = axes.spaced(inner);
  const std::int64_t width = outer > 1 ? outer * outer_pitch : inner;
  const std::int64_t pitch = axes.spaced(width);
  const std::int64_t lane = even_piece(axes.extent(kLane), capacity / pitch, width < kWarp ? 128 / size : 1);
  return {inner, outer, lane, width, pitch, outer_pitch, lane, lane};
}

}  // namespace

Plan make_plan(const ScanJob& job, int state_size) {
  const int size = size_of(job.out.dtype);
  const int inputs = job.kind == ScanKind::sum_product ? 2 : 1;
  const int capacity =
      std::min(tile_bytes(size, state_size), device_limits().shared_bytes - kStaticSharedBytes) / (size * inputs);
  TileAxes axes(job);
  const std::optional<Tile> stacked = stacked_tile(axes, capacity, size);
  if (!stacked && !axes.input_along_outer) axes.batch_outer();
  const Tile tile = stacked ? *stacked : chunked_tile(axes, capacity, size);

  Plan plan;
  plan.grid = BoxGrid({axes.extent(kInner), axes.extent(kOuter), axes.extent(kLane)},
                      {int(tile.inner), int(tile.outer), int(tile.lane)});
  for (const int k : {kOut, kValues, kWeights}) {
    plan.layouts[k] =
        BoxLayout(plan.grid, {axes.axes[kInner].strides[k], axes.axes[kOuter].strides[k], axes.axes[kLane].strides[k]},
                  {1, int(tile.outer_pitch), int(tile.pitch)});
  }
  const std::int64_t shorter_run =
      std::min(plan.layouts[kOut].run_length(plan.grid), plan.layouts[kValues].run_length(plan.grid));
  plan.scattered = axes.turned && shorter_run * size < kShortestGoodRunBytes;
  plan.batches = axes.batches;
  plan.tiles = plan.grid.boxes() * axes.batches.size();
  plan.exclusive = job.exclusive;
  plan.reverse = job.reverse;
  plan.source_dtype = job.values.dtype;

  plan.width = int(tile.width);
  plan.pitch = int(tile.pitch);
  plan.elements = int(round_up(tile.rows * tile.pitch, kPackBytes));
  plan.period = stacked ? int(tile.period) : 0;
  plan.segments = std::max(kThreads / plan.width, 1);
  const int rows_to_a_word = 4 / std::gcd(plan.pitch * size, 4);
  plan.run = int(ceil_div(tile.rows, plan.segments * rows_to_a_word) | 1) * rows_to_a_word;

  plan.chunks = static_cast<unsigned>(plan.grid.counts[kLane].value());
  plan.strips = static_cast<unsigned>(plan.grid.boxes() / plan.chunks);
  plan.radix_bits = plan.segments >= 4 ? 4 : 2;  // few segments share the reading of a carry, so keep it short

  // Tiles cover a dense input roughly in order, unless a chunk has many strips.
  const std::int64_t strips = plan.grid.counts[kInner].value();
  const bool in_order = job.out.layout.is_dense() && strips <= kMostStripsToPrefetch;
  const auto share_of = [&](const Operand& in) {
    return in_order && in.layout.is_dense() && in.size() == job.out.size()
               ? int(in.size() * size_of(in.dtype) / plan.tiles)
               : 0;
  };
  plan.values_prefetched = share_of(job.values);
  plan.weights_prefetched = inputs == 2 ? share_of(job.weights) : 0;
  plan.prefetch_distance = int(kPrefetchAheadBytes / tile_bytes(size, state_size) + strips / 2);
  return plan;
}

}  // namespace ndops::scanning
