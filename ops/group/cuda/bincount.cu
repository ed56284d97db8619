// A privatised histogram: each block counts in shared memory, and then adds its counts to the result.
#include "ops/engine/cuda/indexing.cuh"
#include "ops/group/helpers.hpp"
#include "ops/group/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace grouping;

struct BinPlan {
  std::int64_t size, stride;
  /// The first bins are counted in shared memory.
  int shared_bins;
  DeviceLoop<1> elements;
};

// Integer atomics give the same counts in any order.
__global__ void __launch_bounds__(kThreads)
    count_bins(const __grid_constant__ BinPlan plan, const Indices bins, unsigned long long* counts) {
  unsigned* shared = dynamic_shared<unsigned>();
  for (int i = threadIdx.x; i < plan.shared_bins; i += kThreads) shared[i] = 0;
  __syncthreads();
  const std::int64_t first = std::int64_t{blockIdx.x} * kElementsPerBlock;
  const std::int64_t end = std::min<std::int64_t>(first + kElementsPerBlock, plan.size);
#pragma unroll 4
  for (std::int64_t i = first + threadIdx.x; i < end; i += kThreads) {
    const std::int64_t bin = bins.at(plan.elements(i)[0]);
    if (bin >= plan.shared_bins) atomicAdd(counts + bin * plan.stride, 1ULL);
    else if (bin >= 0) atomicAdd(shared + bin, 1U);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < plan.shared_bins; i += kThreads) {
    if (shared[i] != 0) atomicAdd(counts + i * plan.stride, static_cast<unsigned long long>(shared[i]));
  }
}

}  // namespace

void helpers::bincount(Cuda launch, const Operand& counts, const ShapeInfo& layout, const Indices& bins) {
  const auto shared_bins = static_cast<int>(std::min<std::int64_t>(counts.size(), kMaxSharedBins));
  launch_kernel(launch, count_bins, {ceil_div(layout.size(), kElementsPerBlock), kThreads, shared_bins * 4},
                {layout.size(), counts.layout.stride(0), shared_bins, loop_over(layout).in_memory_order(0)}, bins,
                counts.as<unsigned long long>());
}

}  // namespace ndops::detail
