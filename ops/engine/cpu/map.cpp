#include "ops/engine/cpu/map.hpp"

#include "ops/engine/cpu/flat.hpp"
#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/tile.hpp"

namespace ndops::detail {
namespace {

constexpr int kOperands = 4;
using Axis = LoopAxis<kOperands>;

/// One thread's part of a map.
class Mapper {
 public:
  Mapper(DenseKernel kernel, const void* functor, std::span<const MapOperand> operands, const Axis& columns,
         const Axis& rows)
      : kernel_(kernel), functor_(functor), operands_(operands) {
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const auto& [array, width] = operands[k];
      const Conversion conversion = width == size_of(array.dtype) ? nullptr
                                    : k == 0                      ? narrowing_to(array.dtype)
                                                                  : widening_of(array.dtype);
      tiles_[k].open(array, {rows.strides[k], columns.strides[k]}, Tiles::Rows::adjacent, conversion);
    }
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

}  // namespace

void map_tiles(DenseKernel kernel, const void* functor, std::span<const MapOperand> operands) {
  const std::int64_t size = operands[0].array.size();
  if (size == 0) return;

  // Planning would cost a small array more than its elements do.
  const auto is_ready = [&](const MapOperand& operand) {
    const ShapeInfo& layout = operand.array.layout;
    return operand.width == size_of(operand.array.dtype) && is_one_run(layout, size) && layout.ews() == 1;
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
