// Sorts a block's words: the network in each warp, then merges that double the sorted runs in shared memory.
//
// Two runs lie as one sequence that rises and then falls. A thread searches that for its line's rank, fetches the line
// as a bitonic sequence, and sorts it in registers. No step depends on how the words are distributed.
#pragma once

#include "ops/sort/cuda/network.cuh"

namespace ndops::sorting {

/// Fetches the line at `rank` from `size` words that rise for `rising` and then fall. A rotation of a bitonic sequence
/// is bitonic too, so each lane starts in its own bank: no conflicts, and no bounds to check.
__device__ __forceinline__ void fetch_line(Line& line, const unsigned* words, int size, int rising, int first_step,
                                           int rank) {
  const int low = max(0, rank - (size - rising)), high = min(rank, rising), rest = size - rank;
  int last_taken = low - 1 - ((low - 1 - lane_id()) & (kWarp - 1));
  for (int step = first_step; step > 0; step /= 2) {
    const int probe = last_taken + step;
    if (probe < low || (probe < high && words[probe] <= words[probe + rest])) last_taken = probe;
  }
  // The words from `rank` on are the next `rest`, and the least of them lie at the two ends of those.
  const auto* head = reinterpret_cast<const char*>(words + last_taken + 1);
  const char* tail = head + (rest - kLine) * 4;
#pragma unroll
  for (int i = 0; i < kLine; ++i) {
    const int byte = (lane_id() - last_taken - 1 + i) * 4 & (kLine - 1) * 4;
    line[i] = min(*reinterpret_cast<const unsigned*>(head + byte), *reinterpret_cast<const unsigned*>(tail + byte));
  }
}

/// Sorts a bitonic line into 32 adjacent words. Register i gets rank i ^ flip, which spreads the stores over the banks.
__device__ __forceinline__ void finish_line(unsigned* to, Line& line, bool falling) {
  const int twist = lane_id() % 8 * 4, flip = falling ? twist ^ (kLine - 1) : twist;
#pragma unroll
  for (int distance = kLine / 2; distance > 0; distance /= 2) {
#pragma unroll
    for (int i = 0; i < kLine; ++i) {
      if ((i & distance) != 0) continue;
      const unsigned first = pick((flip & distance) != 0, line[i], line[i | distance]);
      line[i | distance] = the_other(line[i], line[i | distance], first);
      line[i] = first;
    }
  }
  put_line(to, line, twist);
}

/// Leaves the block's words in order at the start of `cells`, which has kLinePitch for each thread.
__device__ __forceinline__ void sort_block(Line& line, unsigned* cells) {
  const int own = static_cast<int>(threadIdx.x) * kLine, total = static_cast<int>(blockDim.x) * kLine;
  sort_slots<false>(line, cells + warp_id() * kWarpCells, kWarpSlots);
#pragma unroll 1
  for (int run = kWarpSlots;; run *= 2) {
    const int pair = own & -2 * run, rank = own - pair, size = min(2 * run, total - pair);
    __syncthreads();
    finish_line(cells + pair + (rank < run ? rank : size - kLine - (rank - run)), line, rank >= run);
    __syncthreads();
    if (run >= total) return;
    fetch_line(line, cells + pair, size, min(run, size), run, rank);
  }
}

}  // namespace ndops::sorting
