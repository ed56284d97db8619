// The moves of data that are written in Highway: transposes, and non-temporal stores.
#pragma once

#include "ops/engine/cpu/tile.hpp"

namespace ndops::detail {

/// `move_tile` where the target's rows are dense and `to_pitch` apart, and the source's columns `from_pitch` apart.
/// Each side is 2 or more. Returns false, having done nothing, for a tile that is too narrow for vectors.
bool transpose_tile(void* to, std::int64_t to_pitch, const void* from, std::int64_t from_pitch, TileShape shape,
                    int width);

inline constexpr std::int64_t kCacheLine = 64;

inline std::int64_t bytes_to_next_line(const void* address) {
  return static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(address) % kCacheLine);
}

/// `memcpy` by non-temporal stores, which write a whole cache line without reading it first, and leave it out of the
/// cache. Part of a line, at either end, takes plain ones.
void stream_bytes(void* to, const void* from, std::int64_t bytes);

/// A thread calls this after its last `stream_bytes`, so that other threads see what it wrote.
void end_streaming();

}  // namespace ndops::detail
