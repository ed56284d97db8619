// Softmax of short rows, along any axis, by tiles in shared memory.
//
// 1. The block loads a tile of whole rows, in the order of global memory.
// 2. A group of lanes takes each row into its registers, and finds the maximum and the sum by shuffles.
// 3. The block stores the tile.
#pragma once

#include <numbers>
#include <numeric>

#include "ops/engine/cuda/tile_copy.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/engine/online_softmax.hpp"
#include "ops/engine/staging.hpp"
#include "ops/normalize/tuning.hpp"

namespace ndops::detail::normalizing {

using reducers::exp_of_negative;

/// A tile's first axis is along its rows, which are `pitch` apart in shared memory.
struct SoftmaxTiles {
  TileGrid grid;
  TileLayout out, x;
  int length, pitch;
  /// The lanes of a group, as a power of two, and the most elements that one takes.
  int log_lanes, per_lane;
  DeviceLoop<2> batches;
};

__device__ __forceinline__ float exp2_flushed(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

template <class Real, class Combine>
__device__ __forceinline__ Real over_group(Real value, int lanes, Combine combine) {
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    if (distance >= lanes) break;
    value = combine(value, __shfl_xor_sync(kWholeWarp, value, distance));
  }
  return value;
}

/// exp(x) for x <= 0, times a factor that softmax divides out. For 16-bit floats the factor lifts the results clear of
/// the subnormals, which the GPU's own instruction flushes.
template <class T, class Real>
__device__ __forceinline__ Real scaled_exponential(Real x) {
  if constexpr (HalfFloat<T>) return exp2_flushed(std::fma(x, std::numbers::log2e_v<float>, 32.0F));
  else return exp_of_negative(x);
}

/// This lane has `own` elements from `first` on, a group's width apart. Only the last two of Items can be missing.
template <int Items, bool Logarithm, class T>
__device__ __forceinline__ void normalise_row(T* first, int own, int lanes) {
  using Real = Widened<T>;
  constexpr Real kNone = -std::numeric_limits<Real>::infinity();
  Real values[Items], top = kNone;
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    values[i] = i < Items - 2 || i < own ? widen(first[i * lanes]) : kNone;
    top = std::fmax(top, values[i]);
  }
  top = over_group(top, lanes, [](Real a, Real b) { return std::fmax(a, b); });

  // Only a logarithm needs the ties with the top counted apart.
  Real ties = 0, others = 0;
#pragma unroll
  for (Real& value : values) {
    value -= top;
    if (!Logarithm) others += value = scaled_exponential<T>(value);
    else if (value == 0) ties += 1;
    else others += exp_of_negative(value);
  }
  others = over_group(others, lanes, std::plus());
  const Real scale = Logarithm ? -std::log1p(over_group(ties, lanes, std::plus()) - 1 + others) : 1 / others;
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    if (i < Items - 2 || i < own) first[i * lanes] = convert<T>(Logarithm ? values[i] + scale : values[i] * scale);
  }
}

/// Shared memory has room for the rows of whole warps, and those past the tile's last are worked on in vain.
template <bool Logarithm, int Items = 2, class T>
__device__ __forceinline__ void normalise_rows(const SoftmaxTiles& plan, T* shared, int rows) {
  if constexpr (Items < kMaxPerLane) {
    if (plan.per_lane > Items) return normalise_rows<Logarithm, Items + 2>(plan, shared, rows);
  }
  const int thread = static_cast<int>(threadIdx.x), lanes = 1 << plan.log_lanes, lane = thread & (lanes - 1);
  const int own = (plan.length - lane + lanes - 1) >> plan.log_lanes, step = kTileThreads >> plan.log_lanes;
  T* first = shared + (thread >> plan.log_lanes) * plan.pitch + lane;
#pragma unroll 1
  for (int row = warp_id() * kWarp >> plan.log_lanes; row < rows; row += step, first += step * plan.pitch)
    normalise_row<Items, Logarithm>(first, own, lanes);
}

template <class T, bool Logarithm>
__global__ void __launch_bounds__(kTileThreads)
    softmax_tile(const __grid_constant__ SoftmaxTiles plan, T* out, const T* x) {
  T* shared = dynamic_shared<T>();
  const TileGrid::Place place = plan.grid.place(blockIdx.x);
  const auto [to, from] = plan.batches(place.batch);
  out += to + plan.out.offset(place);
  load_tile<true>(shared, x + from + plan.x.offset(place), plan.x.tile(place.extents));
  await_loads();

  // Only a tile of one plane can end part of the way through a plane.
  normalise_rows<Logarithm>(plan, shared, place.extents[1] * place.extents[2]);
  __syncthreads();
  store_tile<true>(out, shared, plan.out.tile(place.extents));
}

/// The fewest lanes that hold a row, unless too many of a warp's rows would then start in one bank.
template <class T>
int log_lanes_for(std::int64_t length, std::int64_t pitch) {
  constexpr int kBankBytes = 4 * kWarp;
  const auto starts = kBankBytes / std::gcd<std::int64_t>(pitch * sizeof(T), kBankBytes);
  int log_lanes = ceil_log2(ceil_div(length, kMaxPerLane));
  while ((kWarp >> log_lanes) > starts * kConflictsPerByte * int{sizeof(T)}) ++log_lanes;
  return log_lanes;
}

/// Returns false, having done nothing, unless the rows are short enough for a tile to have long runs of memory.
template <class T>
bool softmax_by_tiles(Cuda launch, const Operand& out, const Operand& given, int axis, bool logarithm) {
  const bool is_contiguous = has_dense_rows(out, axis);
  const std::int64_t length = out.layout.extent(axis), capacity = kSoftmaxTileBytes / sizeof(T);
  const std::int64_t pitch = is_contiguous ? length : length | 1, unit = is_contiguous ? kPerPack<T> : kWarp;
  if (length > kMaxTiledLength || pitch * unit > capacity) return false;

  const Operand x = aligned_with(launch, out, given);
  const LoopAxis<2> along = axis_of(axis, out.layout, x.layout);
  Loop<2> batches = loop_around(axis, out.layout, x.layout).in_memory_order(0);
  const LoopAxis<2> rows = batches.take(0), planes = batches.take(0);
  const std::int64_t most = capacity / pitch,
                     tile_rows = even_piece(rows.extent, most, most >= 2 * kWarp ? kWarp : unit);
  const std::int64_t tile_planes = tile_rows == rows.extent ? even_piece(planes.extent, most / tile_rows) : 1;
  const TileExtents tile{static_cast<int>(length), static_cast<int>(tile_rows), static_cast<int>(tile_planes)};
  const TileExtents pitches{1, static_cast<int>(pitch), static_cast<int>(pitch * tile_rows)};
  const TileGrid grid({length, rows.extent, planes.extent}, tile);
  const auto layout = [&](int k) {
    return TileLayout(grid, {along.strides[k], rows.strides[k], planes.strides[k]}, pitches);
  };

  const int log_lanes = log_lanes_for<T>(length, pitch);
  const std::int64_t room = round_up(tile_rows * tile_planes, kWarp >> log_lanes) * pitch * sizeof(T);
  const int per_lane = static_cast<int>(ceil_div(length, 1 << log_lanes));
  launch_kernel(launch, logarithm ? softmax_tile<T, true> : softmax_tile<T, false>,
                {grid.tiles() * batches.size(), kTileThreads, static_cast<int>(round_up(room, kPackBytes))},
                {grid, layout(0), layout(1), tile[0], pitches[1], log_lanes, per_lane, batches}, out.as<T>(),
                x.as<T>());
  return true;
}

}  // namespace ndops::detail::normalizing
