// Compiles ../norm.hpp with a block for each row. Totals are butterfly reductions: within each warp, and then of the
// warps' results by every warp.
#include <algorithm>
#include <ndops/type_switch.hpp>

#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/normalize/helpers.hpp"
#include "ops/normalize/norm.hpp"

namespace ndops::detail {
namespace {

// These have not been tuned.
constexpr int kMaxThreads = 512, kElementsPerThread = 16;

/// Its size is a power of two, and at least a warp.
struct Block {
  static constexpr int kLanes = 1;
  __device__ __forceinline__ static std::int64_t rank() { return threadIdx.x; }
  __device__ __forceinline__ static std::int64_t size() { return blockDim.x; }

  /// `combine` commutes, so every thread gets the same bits.
  template <class Value, class Combine>
  __device__ __forceinline__ static Value total(Value value, Combine combine) {
    __shared__ Value of_warps[kMaxThreads / kWarp];
    const int warps = static_cast<int>(blockDim.x) / kWarp;
    for (int mask = 1; mask < kWarp; mask *= 2) value = combine(value, shuffle_xor(value, mask));
    __syncthreads();  // the last total may still be being read
    if (lane_id() == 0) of_warps[warp_id()] = value;
    __syncthreads();
    value = of_warps[lane_id() & (warps - 1)];
    for (int mask = 1; mask < warps; mask *= 2) value = combine(value, shuffle_xor(value, mask));
    return value;
  }
};

template <class T>
__global__ void __launch_bounds__(kMaxThreads)
    normalize_rows(const __grid_constant__ normalizing::RowNorm<T> norm, const __grid_constant__ DeviceLoop<2> starts,
                   std::int64_t rows, T* out, const T* x) {
  for (std::int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const Offsets<2> at = starts(row);
    norm(Block(), out + at[0], x + at[1]);
  }
}

}  // namespace

void helpers::normalize(Cuda launch, const NormJob& job) {
  const std::int64_t length = job.x.shape().back();
  const Loop<2> starts = loop_around(job.x.rank() - 1, job.out.layout, job.x.layout).merged();
  const auto threads =
      static_cast<int>(floor_power_of_two(std::clamp<std::int64_t>(length / kElementsPerThread, kWarp, kMaxThreads)));
  switch_floating(job.x.dtype, [&]<class T>(T) {
    const normalizing::RowNorm<T> norm{length, job.weight ? job.weight->as<T>() : nullptr,
                                       job.bias ? job.bias->as<T>() : nullptr, std::sqrt(job.epsilon), job.centres};
    launch_kernel(launch, normalize_rows<T>, {std::min<std::int64_t>(starts.size(), INT32_MAX), threads}, norm, starts,
                  starts.size(), job.out.as<T>(), job.x.as<T>());
  });
}

}  // namespace ndops::detail
