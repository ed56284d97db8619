// The two transposing kernels.
#pragma once

#include "ops/copy/tuning.hpp"
#include "ops/engine/cuda/occupancy.cuh"
#include "ops/engine/cuda/tile_copy.cuh"

namespace ndops::detail::copying {

struct TilePlan {
  TileGrid grid;
  TileLayout target, source;
  DeviceLoop<2> batches;
};

// Shared-memory tiled transpose, for any layouts. A block loads a tile in the source's order and stores it in the
// target's.
template <class T, bool FewRegisters>
__global__ void __launch_bounds__(kThreads, resident_blocks(kThreads, FewRegisters ? 6 : 3))
    transpose_tiles(const __grid_constant__ TilePlan plan, T* target, const T* source) {
  T* shared = dynamic_shared<T>();
  const TileGrid::Place place = plan.grid.place(blockIdx.x);
  const auto [to, from] = plan.batches(place.batch);
  target += to + plan.target.offset(place);
  load_tile<FewRegisters>(shared, source + from + plan.source.offset(place), plan.source.tile(place.extents));
  await_loads();
  store_tile<FewRegisters>(target, shared, plan.target.tile(place.extents));
}

/// The side of the square that a thread transposes in its registers: a pack, or for bytes half of one.
template <class T>
inline constexpr int kSquare = std::min(kPerPack<T>, 8);

/// In squares: across is along the source's rows, and down is along the target's.
struct SquarePlan {
  std::int64_t across, down;
  int log_block_across;
  Divisor blocks_down, blocks_across;
  std::int64_t target_pitch, source_pitch;
  DeviceLoop<2> batches;
};

// Register-tile transpose, for aligned matrices.
// 1. A thread loads a square as packs, and transposes it in registers.
// 2. The new packs pass through shared memory, so that a warp's accesses run along the rows on both sides.
template <class T>
__global__ void __launch_bounds__(kThreads)
    transpose_squares(const __grid_constant__ SquarePlan plan, T* __restrict__ target, const T* __restrict__ source) {
  constexpr int kSide = kSquare<T>;
  __shared__ Pack<T, kSide> smem[kThreads * kSide];
  const auto [rest, block_down] = plan.blocks_down.divide(blockIdx.x);
  const auto [batch, block_across] = plan.blocks_across.divide(rest);
  const int log_down = ceil_log2(kThreads) - plan.log_block_across, down_mask = (1 << log_down) - 1;
  const std::int64_t first_across = block_across << plan.log_block_across, first_down = block_down << log_down;
  const auto [to, from] = plan.batches(batch);
  const auto is_square = [&](int across, int down) {
    return across < plan.across - first_across && down < plan.down - first_down;
  };
  // An XOR swizzle of each row of packs spreads a warp's stores over the banks.
  const auto swizzled = [&](int row, int down) {
    return smem[0].at + (row << log_down | ((down ^ row / kSide) & down_mask)) * kSide;
  };

  const int thread = static_cast<int>(threadIdx.x);
  if (const int across = thread & ((1 << plan.log_block_across) - 1), down = thread >> plan.log_block_across;
      is_square(across, down)) {
    source += from + ((first_down + down) * plan.source_pitch + first_across + across) * kSide;
    Pack<T, kSide> rows[kSide];
#pragma unroll
    for (int i = 0; i < kSide; ++i) rows[i] = load_aligned<kSide>(source + i * plan.source_pitch);
#pragma unroll
    for (int j = 0; j < kSide; ++j) {
      Pack<T, kSide> column;
#pragma unroll
      for (int i = 0; i < kSide; ++i) column.at[i] = rows[i].at[j];
      store_aligned(swizzled(across * kSide + j, down), column);
    }
  }
  __syncthreads();
  const int down = thread & down_mask;
  target += to + (first_across * plan.target_pitch + first_down + down) * kSide;
#pragma unroll
  for (int i = 0; i < kSide; ++i) {
    const int row = (i * kThreads + thread) >> log_down;
    if (is_square(row / kSide, down))
      store_aligned(target + row * plan.target_pitch, load_aligned<kSide>(swizzled(row, down)));
  }
}

}  // namespace ndops::detail::copying
