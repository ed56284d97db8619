// A privatised histogram of floats in equal bins.
#include <algorithm>

#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/launch.cuh"
#include "ops/statistic/helpers.hpp"

namespace ndops::detail {
namespace {

constexpr int kThreads = 512, kBlocksPerMultiprocessor = 12, kInFlight = 8, kMaxBins = 8191;

// Each block counts its elements in shared memory, and then adds its counts to the result. A value well inside a bin
// needs no look at the edges: `margin` bounds, in bins, how far rounding can move either.
__global__ void __launch_bounds__(kThreads)
    count_values(const EvenBins bins, double margin, const void* x, DType dtype, std::int64_t size,
                 std::int64_t per_block, unsigned long long* totals, std::int64_t stride) {
  unsigned* counts = dynamic_shared<unsigned>();
  const auto count = static_cast<int>(bins.count);
  for (int bin = threadIdx.x; bin < count; bin += kThreads) counts[bin] = 0;
  __syncthreads();
  const std::int64_t begin = blockIdx.x * per_block, end = std::min(begin + per_block, size);
  for (std::int64_t first = begin + threadIdx.x; first < end; first += kInFlight * kThreads) {
    const auto left = static_cast<int>(end - first);
    std::int64_t offsets[kInFlight];
    double values[kInFlight];
#pragma unroll
    for (int u = 0; u < kInFlight; ++u) offsets[u] = first + (u * kThreads < left ? u * kThreads : 0);
    load_values(values, x, dtype, offsets);
#pragma unroll
    for (int u = 0; u < kInFlight; ++u) {
      if (u * kThreads >= left || !(values[u] >= bins.low && values[u] <= bins.high)) continue;
      // Adding 1.5 * 2^52 leaves the nearest integer in the low word, with no conversion.
      const double place = (values[u] - bins.low) * bins.per_unit - 0.5, rounded = place + 0x1.8p52;
      const bool is_clear = std::fabs(place - (rounded - 0x1.8p52)) < 0.5 - margin;
      atomicAdd(counts + (is_clear ? __double2loint(rounded) : static_cast<int>(bins(values[u]))), 1U);
    }
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < count; bin += kThreads) {
    if (counts[bin] != 0) atomicAdd(totals + bin * stride, static_cast<unsigned long long>(counts[bin]));
  }
}

}  // namespace

bool helpers::count_in_bins(Cuda launch, const Operand& counts, const Operand& x, const EvenBins& bins) {
  if (!is_floating(x.dtype) || bins.count > kMaxBins || !(x.layout.is_dense() || x.layout.is_dense(Order::F)))
    return false;
  const std::int64_t share = ceil_div(x.size(), kBlocksPerMultiprocessor * device_limits().multiprocessors);
  const std::int64_t per_block = round_up(std::clamp<std::int64_t>(share, bins.count, 1 << 30), kInFlight * kThreads);
  const double margin = 0x1p-48 * std::max(std::fabs(bins.low), std::fabs(bins.high)) * bins.per_unit;
  fill_bits(launch, counts, 0);
  launch_kernel(launch, count_values,
                {ceil_div(x.size(), per_block), kThreads, static_cast<int>(bins.count * sizeof(unsigned))}, bins,
                margin, x.data, x.dtype, x.size(), per_block, counts.as<unsigned long long>(), counts.layout.stride(0));
  return true;
}

}  // namespace ndops::detail
