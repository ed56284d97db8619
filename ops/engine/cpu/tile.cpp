#include "ops/engine/cpu/tile.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ndops::detail {
namespace {

template <int Width>
void move_elements(std::byte* to, TileStrides to_strides, const std::byte* from, TileStrides from_strides,
                   TileShape shape) {
  if (shape.columns * Width < kShortRowBytes && shape.rows > shape.columns) {
    std::swap(shape.rows, shape.columns);
    std::swap(to_strides.row, to_strides.column);
    std::swap(from_strides.row, from_strides.column);
  }
  for (std::int64_t r = 0; r < shape.rows; ++r) {
    std::byte* target = to + r * to_strides.row * Width;
    const std::byte* source = from + r * from_strides.row * Width;
    const auto move_row = [=](std::int64_t to_step, const std::byte* first, std::int64_t from_step) {
      for (std::int64_t c = 0; c < shape.columns; ++c) {
        std::memcpy(target + c * to_step * Width, first + c * from_step * Width, Width);
      }
    };
    if (to_strides.column == 1 && from_strides.column == 1) {
      std::memcpy(target, source, shape.columns * Width);
    } else if (to_strides.column == 1 && from_strides.column == 0) {
      std::byte element[Width];
      std::memcpy(element, source, Width);
      if (std::ranges::count(element, element[0]) < Width) move_row(1, element, 0);
      else std::memset(target, static_cast<int>(element[0]), shape.columns * Width);
    } else {
      move_row(to_strides.column, source, from_strides.column);
    }
  }
}

}  // namespace

void move_tile(void* to, TileStrides to_strides, const void* from, TileStrides from_strides, TileShape shape,
               int width) {
  constexpr std::array kMovers{move_elements<1>, move_elements<2>, move_elements<4>, move_elements<8>};
  kMovers[std::countr_zero(static_cast<unsigned>(width))](static_cast<std::byte*>(to), to_strides,
                                                          static_cast<const std::byte*>(from), from_strides, shape);
}

const void* Tiles::read(std::int64_t offset, TileShape shape) {
  if (is_usable(shape)) return at(offset);
  if (shape == held_ && offset == held_offset_) return buffer_;
  held_ = shape;
  held_offset_ = offset;

  alignas(64) std::byte gathered[kTileBytes];
  std::byte* dense = is_dense(shape) ? at(offset) : conversion_ != nullptr ? gathered : buffer_;
  if (!is_dense(shape)) move_tile(dense, {shape.columns, 1}, at(offset), strides_, shape, width_);
  if (conversion_ != nullptr) conversion_(buffer_, dense, shape.rows * shape.columns);
  return buffer_;
}

const void* Tiles::read_offsets(std::int64_t offset, TileShape shape) {
  auto* to = reinterpret_cast<std::int64_t*>(buffer_);
  const TileStrides step = strides_;
  for (std::int64_t r = 0; r < shape.rows; ++r) {
    for (std::int64_t c = 0; c < shape.columns; ++c) *to++ = offset + r * step.row + c * step.column;
  }
  return buffer_;
}

void Tiles::end_write(std::int64_t offset, TileShape shape) {
  if (is_usable(shape)) return;
  alignas(64) std::byte converted[kTileBytes];
  std::byte* dense = is_dense(shape) ? at(offset) : conversion_ != nullptr ? converted : buffer_;
  if (conversion_ != nullptr) conversion_(dense, buffer_, shape.rows * shape.columns);
  if (!is_dense(shape)) move_tile(at(offset), strides_, dense, {shape.columns, 1}, shape, width_);
}

}  // namespace ndops::detail
