// Histograms by integer atomics, which give the same counts in any order. Bins that all fit shared memory are
// privatised there; of more, only the popular ones are.
#include "ops/engine/cuda/keyed_visits.cuh"
#include "ops/group/helpers.hpp"
#include "ops/group/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace grouping;

struct AddToBin {
  __device__ __forceinline__ void operator()(std::int64_t bin, std::int64_t count) const {
    atomicAdd(counts + bin * stride, static_cast<unsigned long long>(count));
  }
  unsigned long long* counts;
  std::int64_t stride;
};

// A privatised histogram: each block counts its elements in shared memory, and then adds its counts to the result.
__global__ void __launch_bounds__(kThreads)
    count_in_shared(const __grid_constant__ KeyedVisits visits, std::int64_t per_block, int bins, const AddToBin add) {
  unsigned* counts = dynamic_shared<unsigned>();
  for (int bin = threadIdx.x; bin < bins; bin += kThreads) counts[bin] = 0;
  __syncthreads();
  const std::int64_t first = blockIdx.x * per_block, end = std::min(first + per_block, visits.size);
  for (std::int64_t i = first + threadIdx.x; i < end; i += kElementsInFlight * kThreads) {
    std::int64_t keys[kElementsInFlight];
    visits.keys_at(i, kThreads, end, keys);
#pragma unroll
    for (const std::int64_t key : keys) {
      if (key >= 0) atomicAdd(counts + key, 1U);
    }
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += kThreads) {
    if (counts[bin] != 0) add(bin, counts[bin]);
  }
}

}  // namespace

void helpers::bincount(Cuda launch, const Operand& counts, const ShapeInfo& layout, const Indices& bins) {
  const KeyedVisits visits{layout.size(), 1, bins, loop_over(layout, ShapeInfo()).in_memory_order(0)};
  const AddToBin add{counts.as<unsigned long long>(), counts.layout.stride(0)};
  const std::int64_t bytes = counts.size() * sizeof(unsigned);
  const DeviceLimits& limits = device_limits();
  if (bytes > limits.shared_bytes || counts.size() * kElementsPerBin > visits.size)
    return combine_visits<Combined::count>(launch, visits, add);
  // A block's counts have 32 bits.
  const std::int64_t per_block = std::min<std::int64_t>(
      round_up(ceil_div(visits.size, limits.multiprocessors), kElementsInFlight * kThreads), 1 << 30);
  launch_kernel(launch, count_in_shared, {ceil_div(visits.size, per_block), kThreads, static_cast<int>(bytes)}, visits,
                per_block, static_cast<int>(counts.size()), add);
}

}  // namespace ndops::detail
