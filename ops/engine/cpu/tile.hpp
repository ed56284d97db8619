// Tiles: pieces of an array that fit the first-level cache. A kernel sees them with dense rows, in the type that it
// works in, so it is compiled once and not for each layout and dtype.
#pragma once

#include <ndops/launch.hpp>

#include "ops/engine/cpu/halves.hpp"
#include "ops/engine/tuning.hpp"

namespace ndops::detail {

struct TileShape {
  std::int64_t rows, columns;
  friend bool operator==(TileShape, TileShape) = default;
};

struct TileStrides {
  std::int64_t row, column;
};

/// Copies a tile of elements of `width` bytes, with vectors even if it must be transposed. The two must not overlap.
void move_tile(void* to, TileStrides to_strides, const void* from, TileStrides from_strides, TileShape shape,
               int width);

/// One thread's access to the tiles of one operand. A tile that is as the kernel wants it is used where it lies; others
/// pass through a buffer, so they must not exceed kTileBytes.
class Tiles {
 public:
  /// Whether a kernel needs each row to follow the last, or takes the distance between them from `pitch`.
  enum class Rows : std::uint8_t { adjacent, anywhere };

  /// `conversion` is null if the kernel works in the operand's own type.
  void open(const Operand& operand, TileStrides strides, Rows rows, Conversion conversion) {
    data_ = operand.as<std::byte>();
    width_ = size_of(operand.dtype);
    strides_ = strides;
    rows_ = rows;
    conversion_ = conversion;
    held_ = {};
  }
  /// Makes offsets count from `data`.
  void rebase(void* data) { data_ = static_cast<std::byte*>(data); }

  const void* read(std::int64_t offset, TileShape shape);
  /// Offsets in place of elements, for an operand of Positions.
  const void* read_offsets(std::int64_t offset, TileShape shape);
  /// Where the kernel writes a tile, which `end_write` then puts in its place.
  void* begin_write(std::int64_t offset, TileShape shape) { return is_usable(shape) ? at(offset) : buffer_; }
  void end_write(std::int64_t offset, TileShape shape);

  std::int64_t pitch(TileShape shape) const { return is_usable(shape) ? strides_.row : shape.columns; }

 private:
  std::byte* at(std::int64_t offset) const { return data_ + offset * width_; }
  bool has_dense_rows(TileShape shape) const { return strides_.column == 1 || shape.columns == 1; }
  bool is_dense(TileShape shape) const {
    return has_dense_rows(shape) && (shape.rows == 1 || strides_.row == shape.columns);
  }
  bool is_usable(TileShape shape) const {
    return conversion_ == nullptr && (rows_ == Rows::anywhere ? has_dense_rows(shape) : is_dense(shape));
  }

  std::byte* data_;
  int width_;
  TileStrides strides_;
  Rows rows_;
  Conversion conversion_;
  /// What the buffer holds, which a broadcast operand will want again.
  std::int64_t held_offset_;
  TileShape held_;
  alignas(64) std::byte buffer_[kTileBytes];
};

}  // namespace ndops::detail
