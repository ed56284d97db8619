// Type switches inside a kernel, by which one kernel serves elements of several widths.
#pragma once

#include <cstdint>

namespace ndops::detail {

/// Calls `f(T{})` with the unsigned type of `width` bytes, which is no wider than Widest.
template <class Widest, class F>
__device__ __forceinline__ void switch_bytes(int width, F f) {
  if (sizeof(Widest) == 8 && width == 8) f(Widest{});
  else if (width == 4) f(std::uint32_t{});
  else if (width == 2) f(std::uint16_t{});
  else f(std::uint8_t{});
}

/// The same for a key, which has a 64-bit Word only if it fills one.
template <class Word, class F>
__device__ __forceinline__ void switch_key_bytes(int width, F f) {
  if constexpr (sizeof(Word) == 8) f(Word{});
  else switch_bytes<Word>(width, f);
}

}  // namespace ndops::detail
