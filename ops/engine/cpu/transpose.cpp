// Squares of 16 bytes a side are transposed in registers, by rounds of interleaving. Tiles with a side of 2 to 4
// are interleaved by the compiler's vectors.
#include "ops/engine/cpu/transpose.hpp"

#include <array>

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/engine/cpu/transpose.cpp"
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

template <int Rows, class T>
void deinterleave(T* to, std::int64_t to_pitch, const T* from, std::int64_t columns) {
#pragma omp simd
  for (std::int64_t c = 0; c < columns; ++c) {
    HWY_UNROLL(4)
    for (int r = 0; r < Rows; ++r) to[r * to_pitch + c] = from[c * Rows + r];
  }
}

template <int Columns, class T>
void interleave(T* to, const T* from, std::int64_t from_pitch, std::int64_t rows) {
#pragma omp simd
  for (std::int64_t r = 0; r < rows; ++r) {
    HWY_UNROLL(4)
    for (int c = 0; c < Columns; ++c) to[r * Columns + c] = from[c * from_pitch + r];
  }
}

template <class T>
bool turn_tile(T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch, TileShape shape) {
  constexpr std::int64_t kSide = 16 / sizeof(T);
  const auto [rows, columns] = shape;
  if (rows == from_pitch && rows <= 4) {
    constexpr std::array kByRows{deinterleave<2, T>, deinterleave<3, T>, deinterleave<4, T>};
    kByRows[rows - 2](to, to_pitch, from, columns);
    return true;
  }
  if (columns == to_pitch && columns <= 4) {
    constexpr std::array kByColumns{interleave<2, T>, interleave<3, T>, interleave<4, T>};
    kByColumns[columns - 2](to, from, from_pitch, rows);
    return true;
  }
  if (rows < kSide || columns < kSide) return false;

  // The inner loop runs along the lines that are further apart, which may not stay in cache until it comes back.
  const bool runs_down = std::abs(from_pitch) > std::abs(to_pitch);
  const std::int64_t inner = runs_down ? rows : columns, outer = runs_down ? columns : rows;
  const TileStrides down{to_pitch, 1}, across{1, from_pitch};
  const auto [inner_to, inner_from] = runs_down ? down : across;
  const auto [outer_to, outer_from] = runs_down ? across : down;
  // The hardware does not foresee short runs in rows that are far apart.
  const bool prefetches = !runs_down && std::abs(to_pitch) * sizeof(T) >= 1024;
  // The last squares overlap their neighbours.
  for (std::int64_t next_line = 0; next_line < outer; next_line += kSide) {
    const std::int64_t line = std::min(next_line, outer - kSide);
    for (std::int64_t ahead = line + kSide; prefetches && ahead < std::min(line + 2 * kSide, rows); ++ahead) {
      for (std::int64_t c = 0; c < columns; c += 4 * kSide) __builtin_prefetch(to + ahead * to_pitch + c, 1);
    }
    for (std::int64_t next = 0; next < inner; next += kSide) {
      const std::int64_t i = std::min(next, inner - kSide);
      turn_square(to + line * outer_to + i * inner_to, to_pitch, from + line * outer_from + i * inner_from, from_pitch);
    }
  }
  return true;
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {
namespace {

template <class T>
bool transpose_as(void* to, std::int64_t to_pitch, const void* from, std::int64_t from_pitch, TileShape shape) {
  HWY_EXPORT_T(table, turn_tile<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(static_cast<T*>(to), to_pitch, static_cast<const T*>(from), from_pitch, shape);
}

}  // namespace

bool transpose_tile(void* to, std::int64_t to_pitch, const void* from, std::int64_t from_pitch, TileShape shape,
                    int width) {
  constexpr std::array kByWidth{transpose_as<std::uint8_t>, transpose_as<std::uint16_t>, transpose_as<std::uint32_t>,
                                transpose_as<std::uint64_t>};
  return kByWidth[std::countr_zero(static_cast<unsigned>(width))](to, to_pitch, from, from_pitch, shape);
}

}  // namespace ndops::detail
#endif
