// Shares a loop's visits among threads. A kernel cuts its axes into pieces, and each visit is then one piece.
#pragma once

#include "ops/element/arithmetic.hpp"
#include "shape/loop.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail {

/// An axis with room for more strides. The extra "operands" count, and so tell a visit where it is.
template <int More, int N>
LoopAxis<N + More> with_counters(const LoopAxis<N>& axis) {
  LoopAxis<N + More> result{axis.extent};
  std::ranges::copy(axis.strides, result.strides.begin());
  return result;
}

/// The loop over an axis's pieces of `size`. Counter number `counter` gets the position at which each starts.
template <int More, int N>
LoopAxis<N + More> pieces_of(const LoopAxis<N>& axis, std::int64_t size, int counter) {
  if (axis.extent <= size) return {};
  LoopAxis<N + More> result{ceil_div(axis.extent, size)};
  for (int k = 0; k < N; ++k) result.strides[k] = axis.strides[k] * size;
  result.strides[N + counter] = size;
  return result;
}

/// The loop over the tiles of two axes, inside `outer`. The two counters get each tile's first column and row.
template <int N>
Loop<N + 2> tiles_of(const LoopAxis<N>& columns, std::int64_t width, const LoopAxis<N>& rows, std::int64_t height,
                     const Loop<N>& outer) {
  Loop<N + 2> tiles;
  tiles.add(pieces_of<2>(columns, width, 0));
  tiles.add(pieces_of<2>(rows, height, 1));
  for (const LoopAxis<N>& axis : outer) tiles.add(with_counters<2>(axis));
  return tiles;
}

/// Calls `visit(offsets)` for each of a loop's visits, in no order.
template <int N, class Visit>
void parallel_for_each(int threads, const Loop<N>& loop, const Visit& visit) {
  parallel_for(threads, loop.size(),
               [&](std::int64_t first, std::int64_t last, int) { loop.for_each(first, last, visit); });
}

}  // namespace ndops::detail
