// Chooses a tile's axes and its size. The goal is long runs in global memory, for both the input and the output.
#include <optional>
#include <utility>

#include "ops/engine/cuda/axis_tiles.cuh"

namespace ndops::detail::axis_tiling {
namespace {

/// Shared memory that a kernel may hold beside its tile.
constexpr int kStaticSharedBytes = kThreads * 48 + (2 << 10);

struct TileAxes {
  LoopAxis<3> axes[3];
  Loop<3> batches;
  /// Whether the input is contiguous along another axis than the output, and whether that is `outer`.
  bool transposed = false, input_along_outer = false;

  TileAxes(int axis, const ShapeInfo& out, const ShapeInfo& first, const ShapeInfo& second)
      : batches(loop_around(axis, out, first, second).in_memory_order(kOut)) {
    axes[kAlong] = axis_of(axis, out, first, second);
    if (batches.rank() > 0 && stride_order(batches[0], kOut) < stride_order(axes[kAlong], kOut))
      axes[kInner] = batches.take(0);
    const int fastest = batches.fastest(kFirstInput);
    const auto inner_order = stride_order(axes[kInner], kFirstInput);
    const auto along_order = stride_order(axes[kAlong], kFirstInput);
    input_along_outer =
        fastest >= 0 && stride_order(batches[fastest], kFirstInput) < std::min(inner_order, along_order);
    transposed = input_along_outer || (axes[kInner].extent > 1 && along_order < inner_order);
    axes[kOuter] = batches.take(input_along_outer ? fastest : 0);
  }

  /// Makes `outer` the fastest of the batch axes, so that the tiles of a slice are consecutive.
  void batch_outer() {
    Loop<3> wider;
    wider.add(std::exchange(axes[kOuter], {}));
    for (const LoopAxis<3>& axis : batches) wider.add(axis);
    batches = wider;
  }

  std::int64_t extent(TileAxis axis) const { return axes[axis].extent; }
  /// A transposed tile is written across its rows or slices, so an odd distance between those avoids bank conflicts.
  std::int64_t padded(std::int64_t count) const { return transposed ? count | 1 : count; }

 private:
  static std::uint64_t stride_order(const LoopAxis<3>& axis, int operand) {
    return Loop<3>::stride_order(axis.extent > 1 ? axis.strides[operand] : 0);
  }
};

/// A tile's extents, and how it lies in shared memory.
struct Matrix {
  std::int64_t inner, outer, along;
  std::int64_t width, pitch, outer_pitch, rows, rows_per_slice;
};

/// None if they do not fit `capacity` elements of `size` bytes with rows long enough to move efficiently.
std::optional<Matrix> with_whole_slices(const TileAxes& axes, int capacity, int size) {
  const std::int64_t rows_per_slice = axes.input_along_outer ? axes.padded(axes.extent(kAlong)) : axes.extent(kAlong);
  const std::int64_t min_outer = axes.input_along_outer ? std::min<std::int64_t>(axes.extent(kOuter), kMinAcross) : 1;
  const std::int64_t room = capacity / (rows_per_slice * min_outer);
  std::int64_t inner = axes.extent(kInner);
  if (axes.padded(inner) > room) {
    const int unit = std::min(kMinRowBytes / size, axes.transposed ? kWarp : kThreads);
    if (axes.padded(unit) > room) return std::nullopt;
    inner = even_piece(inner, axes.transposed ? room - 1 : room, unit);
  }
  if (axes.input_along_outer && axes.extent(kOuter) > kWarp * 2) inner = even_piece(inner, 4 * kWarp, kWarp);
  const std::int64_t pitch = axes.padded(inner);
  const std::int64_t outer = even_piece(axes.extent(kOuter), capacity / (rows_per_slice * pitch), kPackBytes / size);
  return Matrix{inner,         outer, axes.extent(kAlong), inner, pitch, rows_per_slice * pitch, outer * rows_per_slice,
                rows_per_slice};
}

/// It has no more columns than a block has threads.
Matrix with_split_slices(const TileAxes& axes, int capacity, int size) {
  std::int64_t inner = axes.extent(kInner);
  std::int64_t outer = 1;
  if (axes.input_along_outer) {
    const std::int64_t room = kThreads / std::min<std::int64_t>(axes.extent(kOuter), kMinAcross - 1);
    if (axes.padded(inner) > room) inner = std::min<std::int64_t>(floor_power_of_two(room - 1), kStripBytes / size);
    outer = even_piece(axes.extent(kOuter), std::min<std::int64_t>(kThreads / axes.padded(inner), kStripBytes / size));
  } else if (inner * size > kWholeRowBytes || inner > kThreads) {
    inner = even_piece(inner, kStripBytes / size, kWarp / size);
  }
  const std::int64_t outer_pitch = axes.padded(inner);
  const std::int64_t width = outer > 1 ? outer * outer_pitch : inner;
  const std::int64_t pitch = axes.padded(width);
  const std::int64_t along = even_piece(axes.extent(kAlong), capacity / pitch, width < kWarp ? 128 / size : 1);
  return {inner, outer, along, width, pitch, outer_pitch, along, along};
}

}  // namespace

AxisTiles plan_axis_tiles(int axis, const Operand& out, const Operand& first, const Operand* second, int bytes) {
  const int size = size_of(out.dtype);
  const int capacity =
      std::min(bytes, device_limits().shared_bytes - kStaticSharedBytes) / (second != nullptr ? 2 * size : size);
  TileAxes axes(axis, out.layout, first.layout, (second != nullptr ? *second : first).layout);
  const std::optional<Matrix> whole = with_whole_slices(axes, capacity, size);
  if (!whole && !axes.input_along_outer) axes.batch_outer();
  const Matrix matrix = whole ? *whole : with_split_slices(axes, capacity, size);

  AxisTiles tiles;
  tiles.grid = TileGrid({axes.extent(kInner), axes.extent(kOuter), axes.extent(kAlong)},
                        {int(matrix.inner), int(matrix.outer), int(matrix.along)});
  for (const int k : {kOut, kFirstInput, kSecondInput}) {
    tiles.layouts[k] = TileLayout(
        tiles.grid, {axes.axes[kInner].strides[k], axes.axes[kOuter].strides[k], axes.axes[kAlong].strides[k]},
        {1, int(matrix.outer_pitch), int(matrix.pitch)});
  }
  tiles.count = tiles.grid.tiles() * axes.batches.size();
  tiles.rows = int(matrix.rows);
  tiles.width = int(matrix.width);
  tiles.pitch = int(matrix.pitch);
  tiles.elements = int(round_up(matrix.rows * matrix.pitch, kPackBytes));
  tiles.rows_per_slice = whole ? int(matrix.rows_per_slice) : 0;
  const std::int64_t shorter_run =
      std::min(tiles.layouts[kOut].run_length(tiles.grid), tiles.layouts[kFirstInput].run_length(tiles.grid));
  tiles.has_short_runs = axes.transposed && shorter_run * size < kMinGoodRunBytes;
  tiles.batches = axes.batches;
  return tiles;
}

}  // namespace ndops::detail::axis_tiling
