// Right-looking Cholesky of a batch of matrices of up to 32 x 32, with a lane for each row.
//
// 1. The lanes of a matrix copy it to shared memory, a row at a time, and each takes its own row into registers.
// 2. For each column in turn they divide by the pivot's root, and subtract its outer product, which shuffles carry.
// 3. The factor goes back the way that the matrix came.
#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/solve/small.hpp"

namespace ndops::detail {
namespace {

using namespace solving;

constexpr int kThreads = 128;

/// A smaller matrix is padded with the identity.
template <class T, int Side>
__global__ void __launch_bounds__(kThreads)
    factor_rows(const __grid_constant__ Batch<T> batch, const __grid_constant__ DeviceLoop<4> loop,
                std::int64_t count) {
  __shared__ T all_rows[kThreads][Side + 1];
  const int lane = lane_id() % Side, n = batch.first.rows;
  const auto rows = all_rows + (threadIdx.x - lane);
  const std::int64_t number = thread_in_grid() / Side;
  const bool has_column = number < count && lane < n;
  const Problem<T> problem = batch.problem(loop(min(number, count - 1)));

  T own[Side];
  bool is_bad = false, is_indefinite = false;
#pragma unroll
  for (int i = 0; i < Side; ++i)
    own[i] = has_column && i < n && lane <= i ? problem.a(i, lane) : static_cast<T>(i == lane);
#pragma unroll
  for (int i = 0; i < Side; ++i) is_bad |= !is_finite(rows[i][lane] = own[i]);
  __syncwarp();
#pragma unroll
  for (int j = 0; j < Side; ++j) own[j] = rows[lane][j];

#pragma unroll
  for (int k = 0; k < Side; ++k) {
    const T pivot = __shfl_sync(kWholeWarp, own[k], k, Side), root = std::sqrt(pivot);
    is_indefinite |= !(pivot > 0);
    // A zero would take the division's slow path.
    const T quotient = (lane > k && lane < n ? own[k] : root) / root;
    own[k] = lane == k ? root : lane > k && lane < n ? quotient : 0;
#pragma unroll
    for (int j = k + 1; j < Side; ++j) own[j] -= own[k] * __shfl_sync(kWholeWarp, own[k], j, Side);
    rows[lane][k] = own[k];
  }
  __syncwarp();

#pragma unroll
  for (int i = 0; i < Side; ++i) {
    if (has_column && i < n) problem.others[0](i, lane) = rows[i][lane];
  }
  const unsigned bad_lanes = __ballot_sync(kWholeWarp, is_bad) >> (lane_id() - lane) << (kWarp - Side);
  if (has_column && lane == 0)
    batch.statuses[number] = bad_lanes != 0 ? kNotFinite : is_indefinite ? kIndefinite : kGood;
}

}  // namespace

void helpers::cholesky_by_rows(Cuda launch, const Job& job, const Operand& statuses) {
  switch_real(job.a.dtype, [&]<class T>(T) {
    const int side = job.rows() <= kWarp / 2 ? kWarp / 2 : kWarp;
    launch_kernel(launch, side < kWarp ? factor_rows<T, kWarp / 2> : factor_rows<T, kWarp>,
                  {ceil_div(statuses.size() * side, kThreads), kThreads}, {*launch, job, statuses, false},
                  batch_loop(job), statuses.size());
  });
}

}  // namespace ndops::detail
