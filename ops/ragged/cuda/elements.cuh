// Visits each element of ragged rows, with its row's number.
#pragma once

#include "ops/engine/cuda/warp.cuh"
#include "ops/ragged/tiles.hpp"
#include "ops/ragged/tuning.hpp"

namespace ndops::detail::ragged {

// A load-balanced search, with a block for each tile. Each row marks its first element with its number, and a running
// maximum carries the numbers to the other elements.
template <class F>
__global__ void __launch_bounds__(kThreads) visit_elements(const __grid_constant__ Tiles tiles, const F f) {
  constexpr int kBatch = 5;
  __shared__ std::uint16_t numbers[kTileSteps];
  __shared__ unsigned warp_highest[kThreads / kWarp];
  if (tiles.rows.are_bad()) return;
  const Tile tile = tiles[blockIdx.x];
  const int thread = static_cast<int>(threadIdx.x), count = static_cast<int>(tile.elements.size());
  for (int i = thread; i < kTileSteps; i += kThreads) numbers[i] = 0;
  __syncthreads();
  for (int number = thread + 1; number <= tile.end_row - tile.first_row; number += kThreads) {
    const RowSpan part = tiles.part_of(tile, tile.first_row + number);
    if (part.size() > 0) numbers[part.begin - tile.elements.begin] = static_cast<std::uint16_t>(number);
  }
  __syncthreads();

  std::uint16_t* own = numbers + thread * kStepsPerThread;
  unsigned highest = 0;
#pragma unroll
  for (int i = 0; i < kStepsPerThread; ++i) highest = max(highest, unsigned{own[i]});
  // The numbers rise, so the nearest lower lane that has one has the highest.
  const unsigned lower = __ballot_sync(kWholeWarp, highest != 0) & ((1U << lane_id()) - 1);
  const unsigned nearest = __shfl_sync(kWholeWarp, highest, max(31 - __clz(static_cast<int>(lower)), 0));
  unsigned running = lower != 0 ? nearest : 0;
  if (lane_id() == kWarp - 1) warp_highest[warp_id()] = max(running, highest);
  __syncthreads();
  for (int warp = 0; warp < warp_id(); ++warp) running = max(running, warp_highest[warp]);
#pragma unroll
  for (int i = 0; i < kStepsPerThread; ++i) own[i] = running = max(running, unsigned{own[i]});
  __syncthreads();

  for (int first = thread; first < count; first += kBatch * kThreads) {
    decltype(f.load(0, 0)) loaded[kBatch];
#pragma unroll
    for (int u = 0; u < kBatch; ++u) {
      const int i = min(first + u * kThreads, count - 1);
      loaded[u] = f.load(tile.elements.begin + i, tile.first_row + numbers[i]);
    }
#pragma unroll
    for (int u = 0; u < kBatch; ++u) {
      if (first + u * kThreads < count) f.store(tile.elements.begin + first + u * kThreads, loaded[u]);
    }
  }
}

/// Calls `f.store(element, f.load(element, row))` for each.
template <class F>
void for_each_element(Cuda launch, const RaggedRows& rows, const F& f) {
  const Tiles tiles = cut_into_tiles(launch, rows, kTileSteps);
  launch_kernel(launch, visit_elements<F>, {tiles.count, kThreads}, tiles, f);
}

}  // namespace ndops::detail::ragged
