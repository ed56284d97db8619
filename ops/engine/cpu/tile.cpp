#include "ops/engine/cpu/tile.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ops/element/arithmetic.hpp"
#include "ops/engine/cpu/moves.hpp"
#include "ops/engine/cpu/vectorised.hpp"

namespace ndops::detail {
namespace {

/// Rows of Piece bytes up to twice that, each as two pieces that may overlap: calls of memcpy would cost more.
template <int Piece>
void move_short_rows(std::byte* to, std::int64_t to_pitch, const std::byte* from, std::int64_t from_pitch,
                     TileShape bytes) {
  const std::int64_t second = bytes.columns - Piece;
  for (std::int64_t r = 0; r < bytes.rows; ++r) {
    std::memcpy(to + r * to_pitch, from + r * from_pitch, Piece);
    std::memcpy(to + r * to_pitch + second, from + r * from_pitch + second, Piece);
  }
}

constexpr int kFillBytes = 32, kMinSetBytes = 2048;

/// Rows of kFillBytes or more that each repeat one element. The last store of each may overlap the one before.
/// A long row of one repeated byte is left to memset.
template <class T>
void fill_rows(T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch, TileShape shape) {
  vectorised([=] {
    constexpr std::int64_t kLanes = kFillBytes / sizeof(T);
    for (std::int64_t r = 0; r < shape.rows; ++r) {
      T element, *row = to + r * to_pitch;
      std::memcpy(&element, from + r * from_pitch, sizeof(T));
      if (shape.columns * sizeof(T) > kMinSetBytes && std::rotl(element, 8) == element) {
        std::memset(row, static_cast<std::uint8_t>(element), shape.columns * sizeof(T));
        continue;
      }
      using Vector [[gnu::vector_size(kFillBytes)]] = T;
      const Vector repeated = Vector{} + element;
      for (std::int64_t c = 0; c < shape.columns - kLanes; c += kLanes) std::memcpy(row + c, &repeated, kFillBytes);
      std::memcpy(row + shape.columns - kLanes, &repeated, kFillBytes);
    }
  });
}

template <int Width>
void move_elements(std::byte* to, TileStrides to_strides, const std::byte* from, TileStrides from_strides,
                   TileShape shape) {
  if (to_strides.column == 1 && from_strides.column == 0 && shape.columns * Width >= kFillBytes) {
    using T = UnsignedOfSize<Width>;
    return fill_rows(reinterpret_cast<T*>(to), to_strides.row, reinterpret_cast<const T*>(from), from_strides.row,
                     shape);
  }
  if (shape.columns * Width < kShortRowBytes && shape.rows > shape.columns) {
    std::swap(shape.rows, shape.columns);
    std::swap(to_strides.row, to_strides.column);
    std::swap(from_strides.row, from_strides.column);
  }
  for (std::int64_t r = 0; r < shape.rows; ++r) {
    std::byte* target = to + r * to_strides.row * Width;
    const std::byte* source = from + r * from_strides.row * Width;
    if (to_strides.column == 1 && from_strides.column == 1) {
      std::memcpy(target, source, shape.columns * Width);
    } else {
      for (std::int64_t c = 0; c < shape.columns; ++c)
        std::memcpy(target + c * to_strides.column * Width, source + c * from_strides.column * Width, Width);
    }
  }
}

}  // namespace

void move_tile(void* to, TileStrides to_strides, const void* from, TileStrides from_strides, TileShape shape,
               int width) {
  if (shape.rows > 1 && shape.columns > 1) {
    const std::int64_t row_bytes = shape.columns * width;
    if (to_strides.column == 1 && from_strides.column == 1 && row_bytes <= 64) {
      constexpr std::array kByPiece{move_short_rows<1>, move_short_rows<2>,  move_short_rows<4>,
                                    move_short_rows<8>, move_short_rows<16>, move_short_rows<32>};
      return kByPiece[ceil_log2(row_bytes) - 1](static_cast<std::byte*>(to), to_strides.row * width,
                                                static_cast<const std::byte*>(from), from_strides.row * width,
                                                {shape.rows, row_bytes});
    }
    if (to_strides.column == 1 && from_strides.row == 1 && from_strides.column != 0 &&
        transpose_tile(to, to_strides.row, from, from_strides.column, shape, width))
      return;
    if (to_strides.row == 1 && from_strides.column == 1 &&
        transpose_tile(to, to_strides.column, from, from_strides.row, {shape.columns, shape.rows}, width))
      return;
  }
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
