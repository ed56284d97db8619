#pragma once

#include "ops/common/cuda/box.cuh"

namespace ndops::transposing {

inline constexpr int kThreads = 256;

struct BoxPlan {
  BoxGrid grid;
  BoxLayout target, source;
  DeviceLoop<2> batches;
};

// Any layouts: a block loads a box in the source's order and stores it in the target's.
template <class T>
__global__ void __launch_bounds__(kThreads, 6)
    transpose_boxes(const __grid_constant__ BoxPlan plan, T* target, const T* source) {
  T* shared = dynamic_shared<T>();
  const BoxGrid::Place place = plan.grid.place(blockIdx.x);
  const auto [to, from] = plan.batches(place.batch);
  target += to + plan.target.offset(place);
  load_box(shared, source + from + plan.source.offset(place), plan.source.box(place.extents));
  await_loads();
  store_box(target, shared, plan.target.box(place.extents));
}

/// The side of the square that a thread turns in its registers: a pack, or for bytes half of one.
template <class T>
inline constexpr int kSquare = std::min(kPerPack<T>, 8);
/// A block's squares along the source's rows and along the target's, and a warp's along the source's.
inline constexpr int kBlockAcross = 16, kBlockDown = kThreads / kBlockAcross, kWarpAcross = 4;

struct SquarePlan {
  /// In squares: across is along the source's rows, and down is along the target's.
  std::int64_t across, down;
  Divisor blocks_down, blocks_across;
  std::int64_t target_pitch, source_pitch;
  DeviceLoop<2> batches;
};

// Aligned matrices: a thread loads a square as packs, turns it in registers, and stores packs. A warp's squares
// cover whole sectors on both sides, so no shared memory is needed.
template <class T>
__global__ void __launch_bounds__(kThreads)
    transpose_squares(const __grid_constant__ SquarePlan plan, T* __restrict__ target, const T* __restrict__ source) {
  constexpr int kSide = kSquare<T>;
  constexpr int kWarpsAcross = kBlockAcross / kWarpAcross;
  const auto [rest, block_down] = plan.blocks_down.divide(blockIdx.x);
  const auto [batch, block_across] = plan.blocks_across.divide(rest);
  constexpr int kWarpDown = kWarp / kWarpAcross;
  const std::int64_t across = block_across * kBlockAcross + warp_id() % kWarpsAcross * kWarpAcross + lane_id() / kWarpDown;
  const std::int64_t down = block_down * kBlockDown + warp_id() / kWarpsAcross * kWarpDown + lane_id() % kWarpDown;
  if (across >= plan.across || down >= plan.down) return;
  const auto [to, from] = plan.batches(batch);
  source += from + (down * plan.source_pitch + across) * kSide;
  target += to + (across * plan.target_pitch + down) * kSide;

  Pack<T, kSide> rows[kSide];
#pragma unroll
  for (int i = 0; i < kSide; ++i) rows[i] = load_aligned<kSide>(source + i * plan.source_pitch);
#pragma unroll
  for (int j = 0; j < kSide; ++j) {
    Pack<T, kSide> column;
#pragma unroll
    for (int i = 0; i < kSide; ++i) column.at[i] = rows[i].at[j];
    store_aligned(target + j * plan.target_pitch, column);
  }
}

}  // namespace ndops::transposing
