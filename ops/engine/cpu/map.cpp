#include "ops/engine/cpu/map.hpp"

#include "ops/engine/cpu/flat.hpp"
#include "ops/engine/cpu/moves.hpp"
#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/tile.hpp"

namespace ndops::detail {
namespace {

constexpr int kOperands = 4;
using Axis = LoopAxis<kOperands>;

/// One thread's part of a map.
class Mapper {
 public:
  /// If there is a `target`, the results go there in place of the output.
  Mapper(DenseKernel kernel, const void* functor, std::span<const MapOperand> operands, const Axis& columns,
         const Axis& rows, void* target = nullptr)
      : kernel_(kernel), functor_(functor), operands_(operands) {
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const auto& [array, dtype, width] = operands[k];
      const Conversion conversion = dtype != array.dtype      ? conversion_to(dtype, array.dtype)
                                    : width == size_of(dtype) ? nullptr
                                    : k == 0                  ? narrowing_to(dtype)
                                                              : widening_of(dtype);
      tiles_[k].open(array, {rows.strides[k], columns.strides[k]}, Tiles::Rows::adjacent, conversion);
    }
    if (target != nullptr) tiles_[0].rebase(target);
  }

  void map_tile(const std::int64_t* offsets, TileShape shape) {
    read(offsets, shape);
    write(offsets[0], shape);
  }

  void read(const std::int64_t* offsets, TileShape shape) {
    for (std::size_t k = 1; k < operands_.size(); ++k) {
      in_[k - 1] =
          operands_[k].width == 0 ? tiles_[k].read_offsets(offsets[k], shape) : tiles_[k].read(offsets[k], shape);
    }
  }

  /// Maps what was last read.
  void write(std::int64_t offset, TileShape shape) {
    kernel_(functor_, tiles_[0].begin_write(offset, shape), in_, shape.rows * shape.columns);
    tiles_[0].end_write(offset, shape);
  }

 private:
  DenseKernel kernel_;
  const void* functor_;
  std::span<const MapOperand> operands_;
  Tiles tiles_[kOperands];
  const void* in_[kOperands - 1]{};
};

/// Transposes a block into rows of the output that are `to_pitch` apart, by strips that fit L1. Each row is streamed
/// from a boundary between cache lines to the one kBlockHeightBytes later, so the block must reach that far, or to the
/// row's end. The first block of a row also writes what lies before its boundary.
void stream_block(std::byte* to, std::int64_t to_pitch, const std::byte* block, std::int64_t pitch, TileShape shape,
                  int size, bool is_first) {
  alignas(kCacheLine) std::byte strip[kCacheLine * (kBlockHeightBytes + kCacheLine)];
  const std::int64_t bytes = shape.rows * size, thickness = kCacheLine / size;
  for (std::int64_t first = 0; first < shape.columns; first += thickness) {
    const std::int64_t count = std::min(thickness, shape.columns - first);
    move_tile(strip, {shape.rows, 1}, block + first * size, {1, pitch}, {count, shape.rows}, size);
    for (std::int64_t i = 0; i < count; ++i) {
      std::byte* row = to + (first + i) * to_pitch * size;
      const std::int64_t boundary = bytes_to_next_line(row);
      const std::int64_t begin = is_first ? 0 : boundary, end = std::min(boundary + kBlockHeightBytes, bytes);
      if (begin < end) stream_bytes(row + begin, strip + i * bytes + begin, end - begin);
    }
  }
}

/// For inputs that all run across the output. A block of results is worked out in their order, and is transposed from
/// L2. Both sides then have runs long enough to be prefetched, which no tile that fits L1 does.
void map_blocks(DenseKernel kernel, const void* functor, std::span<const MapOperand> operands, const Axis& columns,
                const Axis& rows, const Loop<kOperands>& outer, std::int64_t capacity) {
  constexpr std::int64_t kLongRowBytes = 512;
  const Operand& out = operands[0].array;
  const int size = size_of(out.dtype);
  const std::int64_t width = even_piece(columns.extent, kBlockWidth, 16), height = kBlockHeightBytes / size;
  // Long rows are mapped one by one. They are an odd number of lines apart, so that a column spreads over the cache.
  const bool is_long = width * size >= kLongRowBytes;
  const std::int64_t pitch = is_long ? (ceil_div(width * size, kCacheLine) | 1) * kCacheLine / size : width;
  const std::int64_t step = is_long ? 1 : capacity / width;
  Axis block_columns = columns, block_rows = rows;
  block_columns.strides[0] = 1;
  block_rows.strides[0] = pitch;

  const bool streams = rows.strides[0] == 1 && rows.extent * size >= kMinStreamedRowBytes &&
                       out.size() * size >= kMinStreamedBlocksBytes;
  const auto blocks = tiles_of(rows, height, columns, width, outer);
  parallel_for(threads_for(out.size()), blocks.size(), [&](std::int64_t first, std::int64_t last, int) {
    alignas(kCacheLine) std::byte block[(kBlockHeightBytes + kCacheLine) * (kBlockWidth + kCacheLine)];
    Mapper mapper(kernel, functor, operands, block_columns, block_rows, block);
    blocks.for_each(first, last, [&](const auto& at) {
      std::byte* const to = out.as<std::byte>() + at[0] * size;
      const bool starts_on_lines = bytes_to_next_line(to) == 0 && columns.strides[0] * size % kCacheLine == 0;
      const std::int64_t overlap = streams && !starts_on_lines ? kCacheLine / size : 0;
      const TileShape shape{std::min(height + overlap, rows.extent - at[kOperands]),
                            std::min(width, columns.extent - at[kOperands + 1])};
      for (std::int64_t r = 0; r < shape.rows; r += step) {
        Offsets<kOperands> offsets{r * pitch};
        for (int k = 1; k < kOperands; ++k) offsets[k] = at[k] + r * rows.strides[k];
        mapper.map_tile(offsets.data(), {std::min(step, shape.rows - r), shape.columns});
      }
      if (streams) stream_block(to, columns.strides[0], block, pitch, shape, size, at[kOperands] == 0);
      else move_tile(to, {rows.strides[0], columns.strides[0]}, block, {pitch, 1}, shape, size);
    });
    if (streams) end_streaming();
  });
}

/// In place, the output's lines are in cache by the time that they are written.
bool suits_streaming(std::span<const MapOperand> operands) {
  const Operand& out = operands[0].array;
  return out.size() * size_of(out.dtype) >= kUncachedBytes && out.layout.ews() == 1 &&
         std::ranges::none_of(operands.subspan(1), [&](const MapOperand& in) { return in.array.data == out.data; });
}

}  // namespace

void map_tiles(DenseKernel kernel, const void* functor, std::span<const MapOperand> operands) {
  const std::int64_t size = operands[0].array.size();
  if (size == 0) return;

  // Planning would cost a small array more than its elements do.
  const auto is_ready = [&](const MapOperand& operand) {
    const ShapeInfo& layout = operand.array.layout;
    return operand.dtype == operand.array.dtype && operand.width == size_of(operand.dtype) &&
           is_one_run(layout, size) && layout.ews() == 1;
  };
  if (threads_for(size) == 1 && std::ranges::all_of(operands, is_ready)) {
    const void* in[kOperands - 1];
    for (std::size_t k = 1; k < operands.size(); ++k) in[k - 1] = operands[k].array.data;
    return kernel(functor, operands[0].array.data, in, size);
  }

  Axis flat{size};
  bool is_flat = true;
  int widest = 1;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const ShapeInfo& layout = operands[k].array.layout;
    flat.strides[k] = layout.size() == 1 ? 0 : layout.ews();
    is_flat &= layout.size() == 1 || is_one_run(layout, size);
    widest = std::max({widest, operands[k].width, size_of(operands[k].array.dtype)});
  }
  const std::int64_t capacity = kTileBytes >> std::countr_zero(static_cast<unsigned>(widest));
  if (is_flat && size <= capacity) {
    return Mapper(kernel, functor, operands, flat, {}).map_tile(Offsets<kOperands>{}.data(), {1, size});
  }

  const auto layout = [&](std::size_t k) -> const ShapeInfo& {
    return operands[k < operands.size() ? k : 0].array.layout;
  };
  Loop<kOperands> loop = loop_over(layout(0), layout(1), layout(2), layout(3)).in_memory_order(0);
  // If an input runs across the output, a tile spans the fastest axis of each.
  int across = 0;
  for (int k = 1; k < kOperands && across == 0 && loop.rank() > 1; ++k)
    across = loop[0].strides[k] != 0 ? loop.fastest(k) : 0;
  const Axis columns = loop.take(0), rows = loop.take(std::max(across - 1, 0));
  bool suits_blocks = across > 0 && std::min(columns.extent, rows.extent) >= kMinBlockSide && size >= kMinBlockedSize;
  for (std::size_t k = 1; k < operands.size(); ++k)
    suits_blocks &= std::abs(rows.strides[k]) <= 1 || columns.strides[k] == 0;
  if (suits_blocks) return map_blocks(kernel, functor, operands, rows, columns, loop, capacity);
  const std::int64_t width =
      std::min(columns.extent, capacity / (across > 0 ? std::min(kCrossedRows, rows.extent) : 1));
  const std::int64_t height = capacity / width;
  const auto tiles = tiles_of(columns, width, rows, height, loop);
  const bool streams = across == 0 && suits_streaming(operands);
  parallel_for(threads_for(size), tiles.size(), [&](std::int64_t first, std::int64_t last, int) {
    alignas(kCacheLine) std::byte results[kTileBytes];
    Mapper mapper(kernel, functor, operands, columns, rows, streams ? results : nullptr);
    const Operand& out = operands[0].array;
    const int out_size = size_of(out.dtype);
    std::span<std::byte> waiting;  // where `results` are to go
    tiles.for_each(first, last, [&](const auto& at) {
      const TileShape shape{std::min(height, rows.extent - at[kOperands + 1]),
                            std::min(width, columns.extent - at[kOperands])};
      if (!streams) return mapper.map_tile(at.data(), shape);
      // Plain stores queue behind non-temporal ones, so the next inputs are gathered before the last results go out.
      mapper.read(at.data(), shape);
      if (!waiting.empty()) stream_bytes(waiting.data(), results, waiting.size());
      mapper.write(0, shape);
      waiting = {out.as<std::byte>() + at[0] * out_size,
                 static_cast<std::size_t>(shape.rows * shape.columns * out_size)};
    });
    if (waiting.empty()) return;
    stream_bytes(waiting.data(), results, waiting.size());
    end_streaming();
  });
}

}  // namespace ndops::detail
