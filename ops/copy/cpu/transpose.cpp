// Squares of 16 bytes a side are transposed in registers, by rounds of interleaving. The edges go element by element.
#include "ops/copy/cpu/transpose.hpp"

#include <array>

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/copy/cpu/transpose.cpp"
#include <hwy/foreach_target.h>

#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

template <class T>
HWY_INLINE void turn_square(T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch) {
  constexpr int kSide = 16 / sizeof(T), kRounds = std::countr_zero(16 / sizeof(T));
  const hn::Full128<T> d;
  hn::Vec<decltype(d)> lines[kSide], next[kSide];
  HWY_UNROLL(16)
  for (int i = 0; i < kSide; ++i) lines[i] = hn::LoadU(d, from + i * from_pitch);
  HWY_UNROLL(4)
  for (int round = 0; round < kRounds; ++round) {
    HWY_UNROLL(8)
    for (int i = 0; i < kSide / 2; ++i) {
      next[2 * i] = hn::InterleaveLower(d, lines[i], lines[i + kSide / 2]);
      next[2 * i + 1] = hn::InterleaveUpper(d, lines[i], lines[i + kSide / 2]);
    }
    HWY_UNROLL(16)
    for (int i = 0; i < kSide; ++i) lines[i] = next[i];
  }
  HWY_UNROLL(16)
  for (int i = 0; i < kSide; ++i) hn::StoreU(lines[i], d, to + i * to_pitch);
}

template <class T>
void turn_tile(T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch, TileShape shape) {
  constexpr int kSide = 16 / sizeof(T);
  const std::int64_t rows = shape.rows / kSide * kSide, columns = shape.columns / kSide * kSide;
  for (std::int64_t r = 0; r < rows; r += kSide) {
    for (std::int64_t c = 0; c < columns; c += kSide) {
      turn_square(to + r * to_pitch + c, to_pitch, from + c * from_pitch + r, from_pitch);
    }
  }
  const auto move_edge = [&](std::int64_t r, std::int64_t c, TileShape edge) {
    if (edge.rows == 0 || edge.columns == 0) return;
    move_tile(to + r * to_pitch + c, {to_pitch, 1}, from + c * from_pitch + r, {1, from_pitch}, edge, sizeof(T));
  };
  move_edge(0, columns, {rows, shape.columns - columns});
  move_edge(rows, 0, {shape.rows - rows, shape.columns});
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {
namespace {

template <class T>
void transpose_as(void* to, std::int64_t to_pitch, const void* from, std::int64_t from_pitch, TileShape shape) {
  HWY_EXPORT_T(table, turn_tile<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(static_cast<T*>(to), to_pitch, static_cast<const T*>(from), from_pitch, shape);
}

}  // namespace

void transpose_tile(void* to, std::int64_t to_pitch, const void* from, std::int64_t from_pitch, TileShape shape,
                    int width) {
  constexpr std::array kByWidth{transpose_as<std::uint8_t>, transpose_as<std::uint16_t>, transpose_as<std::uint32_t>,
                                transpose_as<std::uint64_t>};
  kByWidth[std::countr_zero(static_cast<unsigned>(width))](to, to_pitch, from, from_pitch, shape);
}

}  // namespace ndops::detail
#endif
