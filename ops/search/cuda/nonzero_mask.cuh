// The first step of nonzero and boolean_mask: one bit for each element, in C order, and a count for each tile of them.
#pragma once

#include "ops/engine/cuda/warp.cuh"
#include "ops/search/helpers.hpp"
#include "ops/search/tuning.hpp"

namespace ndops::detail::searching {

/// A thread has four words of a tile.
inline constexpr int kTileWords = 4 * kThreads;
inline constexpr int kTileBits = 32 * kTileWords;

struct Mask {
  /// Where the count of all the set bits lies.
  const std::int64_t* total() const { return counts + tiles - 1; }

  uint4* words;
  /// The set bits up to the end of each tile.
  std::int64_t* counts;
  std::int64_t tiles;
  /// Clear bits before the first element's, which let an unaligned input be read in aligned packs.
  int skipped;
};

/// The mask of the nonzero elements of `array`.
Mask summed_mask(Cuda launch, const Operand& array);

__device__ __forceinline__ int count_bits(uint4 words) {
  return __popc(words.x) + __popc(words.y) + __popc(words.z) + __popc(words.w);
}

}  // namespace ndops::detail::searching
