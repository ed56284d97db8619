// Copies tile by tile, with a blocked transpose if the source runs across the target.
#include "ops/engine/copy.hpp"

#include "ops/copy/cpu/fill.hpp"
#include "ops/copy/tuning.hpp"
#include "ops/engine/cpu/flat.hpp"
#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/tile.hpp"

namespace ndops::detail {

using namespace copying;

// Where the two run in different directions, a tile spans the fastest axis of each.
void helpers::copy(Cpu /*launch*/, const Operand& target, const Operand& source) {
  if (target.size() == 0) return;
  const int width = size_of(target.dtype);
  if (target.size() * width <= kPlainTileBytes && is_one_run(target.layout, target.size()) &&
      is_one_run(source.layout, target.size())) {
    return move_tile(target.data, {0, target.layout.ews()}, source.data, {0, source.layout.ews()}, {1, target.size()},
                     width);
  }

  if (source.size() == 1 && target.layout.ews() == 1 && target.size() * width >= kUncachedBytes) {
    return parallel_for(threads_for(target.size()), target.size(), [&](std::int64_t first, std::int64_t last, int) {
      fill_past_cache(target.as<std::byte>() + first * width, last - first, source.data, width);
    });
  }

  Loop<2> loop = loop_over(target.layout, source.layout).in_memory_order(0);
  const int across = loop.rank() > 0 && loop[0].strides[1] != 0 ? loop.fastest(1) : 0;
  const LoopAxis<2> columns = loop.take(0), rows = loop.take(std::max(across - 1, 0));

  const std::int64_t capacity = (across > 0 ? 2 * kTileBytes : kPlainTileBytes) / width;
  const std::int64_t side = std::min<std::int64_t>(kCrossedSideBytes / width, 128);
  const std::int64_t tile_columns =
      std::min(columns.extent, across > 0 ? std::max(side, capacity / rows.extent) : capacity);
  const std::int64_t tile_rows = capacity / tile_columns;
  parallel_for_each(
      threads_for(target.size()), tiles_of(columns, tile_columns, rows, tile_rows, loop), [&](const auto& at) {
        std::byte* to = target.as<std::byte>() + at[0] * width;
        const std::byte* from = source.as<std::byte>() + at[1] * width;
        const TileShape shape{std::min(tile_rows, rows.extent - at[3]), std::min(tile_columns, columns.extent - at[2])};
        move_tile(to, {rows.strides[0], columns.strides[0]}, from, {rows.strides[1], columns.strides[1]}, shape, width);
      });
}

}  // namespace ndops::detail
