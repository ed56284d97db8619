// Squares of 16 bytes a side are transposed in registers, by rounds of interleaving, and a wide vector holds several.
// Tiles with a side of 2 to 4 take interleaving loads and stores.
#include "ops/engine/cpu/moves.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/engine/cpu/moves.cpp"
#include <hwy/foreach_target.h>

#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

/// A vector whose blocks of 16 bytes are `pitch` apart in memory.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(D d, const T* from, std::int64_t pitch) {
  if constexpr (hn::MaxLanes(d) * sizeof(T) == 16) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, from + pitch * static_cast<std::int64_t>(half.MaxBlocks()), pitch),
                       load_blocks(half, from, pitch));
  }
}

/// A square for each block of the vectors, side by side in the target.
template <class D, class T>
HWY_INLINE void turn_squares(D d, T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch) {
  constexpr int kSide = 16 / sizeof(T), kRounds = std::countr_zero(16 / sizeof(T));
  hn::Vec<D> lines[kSide], next[kSide];
  HWY_UNROLL(16)
  for (int i = 0; i < kSide; ++i) lines[i] = load_blocks(d, from + i * from_pitch, kSide * from_pitch);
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

/// The last squares overlap their neighbours.
template <class D, class T>
void turn_all_squares(D d, T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch, TileShape shape) {
  constexpr std::int64_t kSide = 16 / sizeof(T), kLanes = hn::MaxLanes(D());
  struct Direction {
    std::int64_t extent, step, to_stride, from_stride;
  };
  const Direction down{shape.rows, kSide, to_pitch, 1}, across{shape.columns, kLanes, 1, from_pitch};
  // The inner loop runs along the lines that are further apart, which may not stay in cache until it comes back.
  const bool runs_down = std::abs(from_pitch) > std::abs(to_pitch);
  const Direction inner = runs_down ? down : across, outer = runs_down ? across : down;
  // The hardware does not foresee short runs in rows that are far apart.
  const bool prefetches = !runs_down && std::abs(to_pitch) * sizeof(T) >= 1024;
  for (std::int64_t next_line = 0; next_line < outer.extent; next_line += outer.step) {
    const std::int64_t line = std::min(next_line, outer.extent - outer.step);
    for (std::int64_t ahead = line + kSide; prefetches && ahead < std::min(line + 2 * kSide, shape.rows); ++ahead) {
      for (std::int64_t c = 0; c < shape.columns; c += 4 * kSide) __builtin_prefetch(to + ahead * to_pitch + c, 1);
    }
    for (std::int64_t next = 0; next < inner.extent; next += inner.step) {
      const std::int64_t i = std::min(next, inner.extent - inner.step);
      turn_squares(d, to + line * outer.to_stride + i * inner.to_stride, to_pitch,
                   from + line * outer.from_stride + i * inner.from_stride, from_pitch);
    }
  }
}

/// There is a vector of columns or more.
template <class T>
void deinterleave(T* to, std::int64_t to_pitch, const T* from, TileShape shape) {
  const hn::ScalableTag<T> d;
  for (std::int64_t next = 0; next < shape.columns; next += hn::Lanes(d)) {
    const std::int64_t c = std::min<std::int64_t>(next, shape.columns - hn::Lanes(d));
    hn::Vec<decltype(d)> first, second, third, fourth;
    const auto store = [&](int row, auto line) HWY_ATTR { hn::StoreU(line, d, to + row * to_pitch + c); };
    if (shape.rows == 2) {
      hn::LoadInterleaved2(d, from + 2 * c, first, second);
    } else if (shape.rows == 3) {
      hn::LoadInterleaved3(d, from + 3 * c, first, second, third);
      store(2, third);
    } else {
      hn::LoadInterleaved4(d, from + 4 * c, first, second, third, fourth);
      store(2, third);
      store(3, fourth);
    }
    store(0, first);
    store(1, second);
  }
}

/// There is a vector of rows or more.
template <class T>
void interleave(T* to, const T* from, std::int64_t from_pitch, TileShape shape) {
  const hn::ScalableTag<T> d;
  for (std::int64_t next = 0; next < shape.rows; next += hn::Lanes(d)) {
    const std::int64_t r = std::min<std::int64_t>(next, shape.rows - hn::Lanes(d));
    const auto load = [&](int column) HWY_ATTR { return hn::LoadU(d, from + column * from_pitch + r); };
    if (shape.columns == 2) hn::StoreInterleaved2(load(0), load(1), d, to + 2 * r);
    else if (shape.columns == 3) hn::StoreInterleaved3(load(0), load(1), load(2), d, to + 3 * r);
    else hn::StoreInterleaved4(load(0), load(1), load(2), load(3), d, to + 4 * r);
  }
}

template <class T>
bool turn_tile(T* to, std::int64_t to_pitch, const T* from, std::int64_t from_pitch, TileShape shape) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t kSide = 16 / sizeof(T), kLanes = hn::MaxLanes(d);
  const auto [rows, columns] = shape;
  if (rows == from_pitch && rows <= 4 && columns >= kLanes) {
    deinterleave(to, to_pitch, from, shape);
  } else if (columns == to_pitch && columns <= 4 && rows >= kLanes) {
    interleave(to, from, from_pitch, shape);
  } else if (rows < kSide || columns < kSide) {
    return false;
  } else if (kLanes > kSide && columns >= kLanes && to_pitch % kLanes == 0 && hn::IsAligned(d, to) &&
             from_pitch * sizeof(T) % kConflictingBytes != 0) {
    turn_all_squares(d, to, to_pitch, from, from_pitch, shape);
  } else {
    turn_all_squares(hn::Full128<T>(), to, to_pitch, from, from_pitch, shape);
  }
  return true;
}

void stream_lines(std::uint8_t* to, const std::uint8_t* from, std::int64_t bytes) {
  const hn::CappedTag<std::uint8_t, kCacheLine> d;
  for (std::int64_t at = 0; at < bytes; at += hn::Lanes(d)) hn::Stream(hn::LoadU(d, from + at), d, to + at);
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

HWY_EXPORT(stream_lines);

}  // namespace

bool transpose_tile(void* to, std::int64_t to_pitch, const void* from, std::int64_t from_pitch, TileShape shape,
                    int width) {
  constexpr std::array kByWidth{transpose_as<std::uint8_t>, transpose_as<std::uint16_t>, transpose_as<std::uint32_t>,
                                transpose_as<std::uint64_t>};
  return kByWidth[std::countr_zero(static_cast<unsigned>(width))](to, to_pitch, from, from_pitch, shape);
}

void stream_bytes(void* to, const void* from, std::int64_t bytes) {
  auto* target = static_cast<std::uint8_t*>(to);
  const auto* source = static_cast<const std::uint8_t*>(from);
  const std::int64_t head = std::min(bytes, bytes_to_next_line(to)), end = bytes - (bytes - head) % kCacheLine;
  if (head > 0) std::memcpy(target, source, head);
  HWY_DYNAMIC_DISPATCH(stream_lines)(target + head, source + head, end - head);
  if (end < bytes) std::memcpy(target + end, source + end, bytes - end);
}

void end_streaming() { hwy::FlushStream(); }

}  // namespace ndops::detail
#endif
