// A block-wide scan down each column of a tile, of one value from each part.
//
// 1. If a warp holds several parts of a column, it scans them by shuffles (Kogge-Stone).
// 2. Each warp, or else each part, writes its total to shared memory.
// 3. Each thread combines the totals before its own, serially.
#pragma once

#include "ops/scan/cuda/plan.cuh"

namespace ndops::detail::scanning {

template <class Operator>
class ColumnScan {
  using State = typename Operator::State;

 public:
  __device__ __forceinline__ ColumnScan(const Plan& plan, const Operator& op)
      : plan_(plan),
        op_(op),
        part(small_quotient(threadIdx.x, plan.width)),
        column(static_cast<int>(threadIdx.x) - part * plan.width) {}

  struct Combined {
    State before, total;
  };

  /// Combines one value from each part of this column. `before` covers the parts from `first` up to this one.
  /// The parts after this one start from `last_first` or later.
  __device__ __forceinline__ Combined combine(State value, int first = 0, int last_first = 0) {
    __shared__ State partials[2][kThreads];
    State* shared = partials[buffer_ ^= 1];  // double buffering spares a barrier between calls
    const int width = plan_.width;
    const bool narrow = width < kWarp;
    State in_warp = op_.identity();
    if (narrow) {  // combine within each warp first, and then over the warps
      const int reach = min(lane_id(), (part - last_first) * width);
      for (int distance = width; distance < kWarp; distance *= 2) {
        const State earlier = shuffle_up(value, distance);
        if (distance <= reach) value = op_.combine(earlier, value);
      }
      const State previous = shuffle_up(value, width);
      if (lane_id() >= width) in_warp = previous;
    }
    // A group is what writes one total.
    const int group = narrow ? warp_id() : part;
    const int groups = narrow ? kThreads / kWarp : plan_.parts;
    if (narrow ? lane_id() >= kWarp - width : group < groups) shared[group * width + column] = value;
    __syncthreads();

    Combined result{op_.identity(), op_.identity()};
#pragma unroll 4
    for (int g = narrow ? (first * width + column) / kWarp : first; g < groups; ++g) {
      if (g == group) result.before = result.total;
      result.total = op_.combine(result.total, shared[g * width + column]);
    }
    result.before = op_.combine(result.before, in_warp);
    return result;
  }

 private:
  const Plan& plan_;
  const Operator& op_;
  int buffer_ = 0;

 public:
  /// This thread's.
  const int part, column;
};

}  // namespace ndops::detail::scanning
