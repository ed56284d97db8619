// Shares a scan's tile among threads, and plans its carries and its prefetching.
#include <numeric>

#include "ops/scan/cuda/plan.cuh"
#include "ops/scan/tuning.hpp"

namespace ndops::detail::scanning {

Plan make_plan(const ScanJob& job, int state_size) {
  const int size = size_of(job.out.dtype), bytes = tile_bytes(size, state_size);
  const bool has_weights = job.kind == ScanKind::sum_product;
  Plan plan;
  static_cast<AxisTiles&>(plan) =
      plan_axis_tiles(job.axis, job.out, job.values, has_weights ? &job.weights : nullptr, bytes);
  plan.exclusive = job.exclusive;
  plan.reverse = job.reverse;
  plan.source_dtype = job.values.dtype;

  // Parts start an odd number of words apart, which puts the threads of a warp in different banks.
  plan.parts = std::max(kThreads / plan.width, 1);
  const int rows_to_a_word = 4 / std::gcd(plan.pitch * size, 4);
  plan.rows_per_part = (ceil_div(plan.rows, plan.parts * rows_to_a_word) | 1) * rows_to_a_word;

  plan.tiles_per_slice = static_cast<unsigned>(plan.grid.counts[kAlong].value());
  plan.tile_distance = static_cast<unsigned>(plan.grid.tiles() / plan.tiles_per_slice);
  plan.radix_bits = carry_radix_bits(plan.parts);

  // Tiles cover a dense input roughly in order, unless many of them lie side by side.
  const std::int64_t side_by_side = plan.grid.counts[kInner].value();
  const bool in_order = job.out.layout.is_dense() && side_by_side <= kMaxSideBySideToPrefetch;
  const auto share_of = [&](const Operand& in) {
    return in_order && in.layout.is_dense() && in.size() == job.out.size()
               ? int(in.size() * size_of(in.dtype) / plan.count)
               : 0;
  };
  plan.values_prefetched = share_of(job.values);
  plan.weights_prefetched = has_weights ? share_of(job.weights) : 0;
  plan.prefetch_distance = int(kPrefetchAheadBytes / bytes + side_by_side / 2);
  return plan;
}

}  // namespace ndops::detail::scanning
