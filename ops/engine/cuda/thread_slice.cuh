// How a block's threads share out the elements of a tile that they copy.
//
// Threads spread over the tile in global memory's order, so that their accesses coalesce. Each then loops along one
// axis, which costs two additions a step. If there are threads to spare, several interleave along that axis:
//
//   first axis, fastest ->     t0 t1 t2 t3
//   looped axis |              t4 t5 t6 t7
//               v              t0 t1 t2 t3     each thread's second step
//                              t4 t5 t6 t7
#pragma once

#include "ops/engine/cuda/tile.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/engine/tuning.hpp"

namespace ndops::detail::tile_copy {

/// One thread's loop: its number of steps, and a step's size in each memory.
struct ThreadSlice : Tile::Axis {
  /// Its place along the tile's first axis, and how far a step moves that.
  int column, column_step;
};

/// Calls `visit(shared, global, slice)` for each of this thread's slices, with the addresses of its first element.
template <class Shared, class Global, class Visit>
__device__ __forceinline__ void for_each_thread_slice(const Tile& tile, Shared* shared, Global* global, Visit visit) {
  const auto& [a, b, c] = tile.axes;
  const int threads = static_cast<int>(blockDim.x);
  // Loop along the slowest axis that is long enough to keep many accesses in flight.
  const int looped = c.extent >= kInFlight ? 2 : b.extent >= kInFlight ? 1 : 0;
  const Tile::Axis along = looped == 2 ? c : looped == 1 ? b : a;
  const int others = (looped == 0 ? 1 : a.extent) * (looped == 1 ? 1 : b.extent) * (looped == 2 ? 1 : c.extent);
  const int spare = small_quotient(threads, others);
  const int interleaved = min(along.extent, looped == 0 ? max(spare & -kWarp, kWarp) : max(spare, 1));
#pragma unroll 1
  for (int start = static_cast<int>(threadIdx.x); start < others * interleaved; start += threads) {
    const auto [rest, i] = small_divide(start, looped == 0 ? interleaved : a.extent);
    const auto [k, j] = small_divide(rest, looped == 1 ? interleaved : b.extent);
    const int first = looped == 2 ? k : looped == 1 ? j : i;
    const int steps = small_quotient(along.extent - first + interleaved - 1, interleaved);
    visit(
        shared + (i * a.pitch + j * b.pitch + k * c.pitch), global + (i * a.stride + j * b.stride + k * c.stride),
        ThreadSlice{{steps, along.pitch * interleaved, along.stride * interleaved}, i, looped == 0 ? interleaved : 0});
  }
}

}  // namespace ndops::detail::tile_copy
