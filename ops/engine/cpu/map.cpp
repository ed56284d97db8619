#include "ops/engine/cpu/map.hpp"

#include "ops/engine/cpu/flat.hpp"
#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/tile.hpp"

namespace ndops::detail {
namespace {

constexpr int kOperands = 4;
/// With a shorter side, or with so few elements that they stay in cache, tiles serve inputs that run across the output.
constexpr std::int64_t kMinBlockSide = 32, kMinBlockedSize = 1 << 16;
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
    const void* in[kOperands - 1];
    for (std::size_t k = 1; k < operands_.size(); ++k) {
      in[k - 1] =
          operands_[k].width == 0 ? tiles_[k].read_offsets(offsets[k], shape) : tiles_[k].read(offsets[k], shape);
    }
    kernel_(functor_, tiles_[0].begin_write(offsets[0], shape), in, shape.rows * shape.columns);
    tiles_[0].end_write(offsets[0], shape);
  }

 private:
  DenseKernel kernel_;
  const void* functor_;
  std::span<const MapOperand> operands_;
  Tiles tiles_[kOperands];
};

/// For inputs that all run across the output. A block of results is worked out in their order, and is transposed from
/// L2. Both sides then have runs long enough to be prefetched, which no tile that fits L1 does.
void map_blocks(DenseKernel kernel, const void* functor, std::span<const MapOperand> operands, const Axis& columns,
                const Axis& rows, const Loop<kOperands>& outer, std::int64_t capacity) {
  constexpr std::int64_t kMaxWidth = 256, kHeightBytes = 256, kLongRowBytes = 512, kCacheLine = 64;
  const Operand& out = operands[0].array;
  const int size = size_of(out.dtype);
  const std::int64_t width = even_piece(columns.extent, kMaxWidth, 16), height = kHeightBytes / size;
  // Long rows are mapped one by one, and are padded so that a column does not fall in one set of the cache.
  const bool is_long = width * size >= kLongRowBytes;
  const std::int64_t pitch = is_long ? width + kCacheLine / size : width, step = is_long ? 1 : capacity / width;
  Axis block_columns = columns, block_rows = rows;
  block_columns.strides[0] = 1;
  block_rows.strides[0] = pitch;

  const auto blocks = tiles_of(columns, width, rows, height, outer);
  parallel_for(threads_for(out.size()), blocks.size(), [&](std::int64_t first, std::int64_t last, int) {
    alignas(kCacheLine) std::byte block[kHeightBytes * (kMaxWidth + kCacheLine)];
    Mapper mapper(kernel, functor, operands, block_columns, block_rows, block);
    blocks.for_each(first, last, [&](const auto& at) {
      const TileShape shape{std::min(height, rows.extent - at[kOperands + 1]),
                            std::min(width, columns.extent - at[kOperands])};
      for (std::int64_t r = 0; r < shape.rows; r += step) {
        Offsets<kOperands> offsets{r * pitch};
        for (int k = 1; k < kOperands; ++k) offsets[k] = at[k] + r * rows.strides[k];
        mapper.map_tile(offsets.data(), {std::min(step, shape.rows - r), shape.columns});
      }
      move_tile(out.as<std::byte>() + at[0] * size, {rows.strides[0], columns.strides[0]}, block, {pitch, 1}, shape,
                size);
    });
  });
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
  parallel_for(threads_for(size), tiles.size(), [&](std::int64_t first, std::int64_t last, int) {
    Mapper mapper(kernel, functor, operands, columns, rows);
    tiles.for_each(first, last, [&](const auto& at) {
      mapper.map_tile(at.data(), {std::min(height, rows.extent - at[kOperands + 1]),
                                  std::min(width, columns.extent - at[kOperands])});
    });
  });
}

}  // namespace ndops::detail
