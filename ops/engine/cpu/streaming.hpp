// Non-temporal stores, which write a cache line without reading it first, and leave it out of the cache.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ndops::detail {

inline constexpr std::int64_t kCacheLine = 64;

inline std::int64_t bytes_to_next_line(const void* address) {
  return static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(address) % kCacheLine);
}

/// `memcpy`, which streams the whole lines of the target.
void stream_bytes(void* to, const void* from, std::int64_t bytes);

/// A thread calls this after its last `stream_bytes`, so that other threads see what it wrote.
void end_streaming();

}  // namespace ndops::detail
