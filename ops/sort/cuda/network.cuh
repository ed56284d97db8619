// Sorting networks over 32-bit words, a line of which each lane of a warp holds in registers.
#pragma once

#include "ops/sort/cuda/lines.cuh"

namespace ndops::sorting {

// Recent GPUs issue integer min and max at half rate, so most exchanges get their second word as a + b - first, on the
// multiply-add pipe. Constants that the compiler cannot see keep it from folding that away.
static __constant__ unsigned kOpaqueOne = 1, kOpaqueMinusOne = ~0U;

__device__ __forceinline__ unsigned the_other(unsigned a, unsigned b, unsigned taken) {
  return taken * kOpaqueMinusOne + (a * kOpaqueOne + b);
}

__device__ __forceinline__ unsigned pick(bool higher, unsigned a, unsigned b) { return higher ? max(a, b) : min(a, b); }

__device__ __forceinline__ void exchange(Line& line, int low, int high) {
  const unsigned least = min(line[low], line[high]);
  line[high] = low % 3 < 2 ? the_other(line[low], line[high], least) : max(line[low], line[high]);
  line[low] = least;
}

/// Batcher's odd-even merge of each two neighbouring runs of a line.
template <int Run>
__device__ __forceinline__ void merge_runs(Line& line) {
#pragma unroll
  for (int distance = Run; distance > 0; distance /= 2) {
#pragma unroll
    for (int i = 0; i < kLine; ++i) {
      const bool odd = (i & distance) != 0;
      if (distance == Run ? !odd : odd && i % (2 * Run) + distance < 2 * Run) exchange(line, i, (i + distance) % kLine);
    }
  }
}

/// The steps of a bitonic merge, from distance `First` down. If `Mirrored`, the first pairs its window end to end.
template <int First, bool Mirrored>
__device__ __forceinline__ void bitonic_steps(Line& line) {
#pragma unroll
  for (int distance = First; distance > 0; distance /= 2) {
#pragma unroll
    for (int i = 0; i < kLine; ++i) {
      if ((i & distance) == 0) exchange(line, i, Mirrored && distance == First ? i ^ (2 * First - 1) : i | distance);
    }
  }
}

/// The steps that cross lanes, in a bitonic merge over `Lanes` of them. Each line is then bitonic.
template <int Lanes>
__device__ __forceinline__ void merge_across_lanes(Line& line, unsigned* cells) {
  const int lane = lane_id();
  if constexpr (Lanes <= 4) {  // one or two steps: shuffle
    const bool higher = (lane & Lanes / 2) != 0;
#pragma unroll
    for (int i = 0; i < kLine / 2; ++i) {
      const unsigned from_end = __shfl_xor_sync(kWholeWarp, line[kLine - 1 - i], Lanes - 1);
      const unsigned from_start = __shfl_xor_sync(kWholeWarp, line[i], Lanes - 1);
      line[i] = pick(higher, line[i], from_end);
      line[kLine - 1 - i] = pick(higher, line[kLine - 1 - i], from_start);
    }
    if constexpr (Lanes == 4) {
#pragma unroll
      for (unsigned& word : line) word = pick((lane & 1) != 0, word, __shfl_xor_sync(kWholeWarp, word, 1));
    }
  } else {  // more: transpose, so that they too run within a thread
    put_line(cells + lane * kLinePitch, line);
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kLine; ++i) line[i] = cells[i * kLinePitch + ((i & Lanes / 2) != 0 ? kLine - 1 - lane : lane)];
    bitonic_steps<Lanes / 2, true>(line);
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kLine; ++i) cells[i * kLinePitch + lane] = line[i];
    __syncwarp();
    get_line(line, cells + lane * kLinePitch);
  }
}

/// Sorts each group of `slots` words, a power of two, where lane l holds slots 32 l to 32 l + 31. `cells` is the warp's
/// scratch. Unless `Finish`, a whole warp's lines are left in order among themselves, but each only bitonic.
template <bool Finish = true, int Run = 1>
__device__ __forceinline__ void sort_slots(Line& line, unsigned* cells, int slots) {
  if constexpr (Run < kWarpSlots) {
    if (Run >= slots) return;
    if constexpr (Run < kLine) {
      merge_runs<Run>(line);
    } else {
      merge_across_lanes<2 * Run / kLine>(line, cells);
      if (Finish || 2 * Run < kWarpSlots) bitonic_steps<kLine / 2, false>(line);
    }
    sort_slots<Finish, 2 * Run>(line, cells, slots);
  }
}

/// One odd and one even round of exchanges between neighbours. True if the warp's words are then in order.
__device__ __forceinline__ bool settle(Line& line) {
  const bool has_next = lane_id() < kWarp - 1;
  const unsigned next = __shfl_down_sync(kWholeWarp, line[0], 1);
  const unsigned previous = __shfl_up_sync(kWholeWarp, line[kLine - 1], 1);
  if (has_next) line[kLine - 1] = min(line[kLine - 1], next);
  if (lane_id() > 0) line[0] = max(line[0], previous);
#pragma unroll
  for (int i = 1; i < kLine - 1; i += 2) exchange(line, i, i + 1);
#pragma unroll
  for (int i = 0; i < kLine; i += 2) exchange(line, i, i + 1);

  bool inverted = line[kLine - 1] > __shfl_down_sync(kWholeWarp, line[0], 1) && has_next;
#pragma unroll
  for (int i = 1; i < kLine - 1; i += 2) inverted |= line[i] > line[i + 1];
  return !__any_sync(kWholeWarp, inverted);
}

}  // namespace ndops::sorting
