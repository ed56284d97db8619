// A warp's 1,024 words in shared memory, as a line of 32 for each lane.
#pragma once

#include "ops/common/cuda/pack.cuh"
#include "ops/common/cuda/warp.cuh"

namespace ndops::sorting {

inline constexpr int kLine = 32;
inline constexpr int kWarpSlots = kWarp * kLine;
/// At this pitch there are no bank conflicts, either along the lines in packs or across them.
inline constexpr int kLinePitch = 36;
inline constexpr int kWarpCells = kWarp * kLinePitch;

using Line = unsigned[kLine];

/// `twist` exchanges the line's packs.
__device__ __forceinline__ void put_line(unsigned* to, const Line& line, int twist = 0) {
#pragma unroll
  for (int i = 0; i < kLine; i += 4) {
    *reinterpret_cast<uint4*>(to + (i ^ twist)) = {line[i], line[i + 1], line[i + 2], line[i + 3]};
  }
}

/// Calls `take(i, word)` for each word of a line.
template <class Word, class Take>
__device__ __forceinline__ void read_line(const Word* from, Take take) {
#pragma unroll
  for (int i = 0; i < kLine; i += kPerPack<Word>) {
    const Pack<Word> pack = load_aligned<kPerPack<Word>>(from + i);
#pragma unroll
    for (int e = 0; e < kPerPack<Word>; ++e) take(i + e, pack.at[e]);
  }
}

__device__ __forceinline__ void get_line(Line& line, const unsigned* from) {
  read_line(from, [&](int i, unsigned word) { line[i] = word; });
}

}  // namespace ndops::sorting
