// Copies tile by tile. A large transpose goes through the map engine's blocks.
#include "ops/engine/copy.hpp"

#include <cstring>

#include "ops/copy/tuning.hpp"
#include "ops/engine/cpu/flat.hpp"
#include "ops/engine/cpu/map.hpp"
#include "ops/engine/cpu/moves.hpp"
#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/tile.hpp"

namespace ndops::detail {
namespace {

using namespace copying;

void fill_by_streaming(const Operand& target, const void* element, int width) {
  alignas(kCacheLine) std::byte tile[kTileBytes];
  move_tile(tile, {0, 1}, element, {0, 0}, {1, kTileBytes / width}, width);
  const std::int64_t bytes = target.size() * width;
  parallel_for(threads_for(target.size()), ceil_div(bytes, kTileBytes),
               [&](std::int64_t first, std::int64_t last, int) {
                 for (std::int64_t at = first * kTileBytes; at < last * kTileBytes; at += kTileBytes)
                   stream_bytes(target.as<std::byte>() + at, tile, std::min(kTileBytes, bytes - at));
                 end_streaming();
               });
}

/// `columns` is the target's fastest axis, and `rows` the source's.
bool suits_blocks(const LoopAxis<2>& columns, const LoopAxis<2>& rows, std::int64_t bytes, int width) {
  if (rows.strides[1] != 1 || std::min(columns.extent, rows.extent) < kMinBlockSide) return false;
  if (columns.strides[1] * width % kConflictingBytes == 0) return bytes >= kMinConflictingBytes;
  return bytes >= kMinStreamedBlocksBytes && columns.extent * width >= kMinStreamedRowBytes;
}

void copy_by_map(const Operand& target, const Operand& source, int width) {
  const DenseKernel copy_dense = [](const void* size, void* out, const void* const* in, std::int64_t count) {
    std::memcpy(out, in[0], count * *static_cast<const int*>(size));
  };
  const MapOperand operands[] = {{target, width}, {source, width}};
  map_tiles(copy_dense, &width, operands);
}

}  // namespace

// Where the two run in different directions, a tile spans the fastest axis of each.
void helpers::copy(Cpu /*launch*/, const Operand& target, const Operand& source) {
  if (target.size() == 0) return;
  const int width = size_of(target.dtype);
  const std::int64_t bytes = target.size() * width;
  if (bytes <= kPlainTileBytes && is_one_run(target.layout, target.size()) &&
      is_one_run(source.layout, target.size())) {
    return move_tile(target.data, {0, target.layout.ews()}, source.data, {0, source.layout.ews()}, {1, target.size()},
                     width);
  }

  if (source.size() == 1 && target.layout.ews() == 1 && bytes >= kUncachedBytes)
    return fill_by_streaming(target, source.data, width);

  Loop<2> loop = loop_over(target.layout, source.layout).in_memory_order(0);
  const int across = loop.rank() > 0 && loop[0].strides[1] != 0 ? loop.fastest(1) : 0;
  const LoopAxis<2> columns = loop.take(0), rows = loop.take(std::max(across - 1, 0));
  if (across > 0 && suits_blocks(columns, rows, bytes, width)) return copy_by_map(target, source, width);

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
