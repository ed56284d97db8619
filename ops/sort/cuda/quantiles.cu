// Chooses how to select quantiles, and selects those of short rows.
#include "ops/engine/cuda/network.cuh"
#include "ops/engine/staging.hpp"
#include "ops/sort/cuda/quantiles.cuh"

namespace ndops::detail {
namespace {

using namespace selecting;

constexpr int kNetworkThreads = 128, kMaxSortedByThread = sorting::kThreadItems;

// Batcher's network sorts a row of up to N keys in a thread's registers. They cannot be indexed, so the neighbours are
// picked from shared memory.
template <int N>
__global__ void __launch_bounds__(kNetworkThreads)
    quantiles_in_threads(const __grid_constant__ QuantileSelection<unsigned> job) {
  __shared__ unsigned sorted[N][kNetworkThreads];
  if (thread_in_grid() >= job.rows) return;
  const Row<unsigned> row(job, thread_in_grid());
  unsigned keys[N];
  switch_key_bytes<unsigned>(job.key_width, [&]<class T>(T) {
    const T* key = row.keys<T>();
#pragma unroll
    for (int i = 0; i < N; ++i, key += job.strides[kKeys]) keys[i] = i < job.length ? *key : 0;
  });
#pragma unroll
  for (int i = 0; i < N; ++i) keys[i] = i < job.length ? job.codec.encode(keys[i]) : ~0U;
  sorting::sort_registers<0, N>([&](int low, int high) { sorting::compare_exchange(keys, low, high); });
#pragma unroll
  for (int i = 0; i < N; ++i) sorted[i][threadIdx.x] = keys[i];

  int nans = 0;
  while (nans < job.length && sorted[job.length - 1 - nans][threadIdx.x] > job.highest_number) ++nans;
  const int count = job.count_given(nans);
  job.put_count(row, count);
  for (int neighbour = 0; count > 0 && neighbour < 2 * job.quantiles; ++neighbour)
    job.put_neighbour(row, neighbour, sorted[job.place_of(neighbour, count)][threadIdx.x]);
}

bool suits_threads(const Operand& keys, int axis, std::int64_t quantiles) {
  const std::int64_t length = keys.layout.extent(axis);
  return size_of(keys.dtype) <= 4 && length >= kMinSortedByThread && length <= kMaxSortedByThread &&
         kElementsPerQuantile * quantiles < length;
}

}  // namespace

bool helpers::suits_neighbours(Cuda /*launch*/, const Operand& keys, int axis, std::span<const double> q) {
  return std::ssize(q) <= kMaxQuantiles &&
         (suits_threads(keys, axis, std::ssize(q)) || suits_quantiles_in_grid(keys, axis, q));
}

void helpers::select_neighbours(Cuda launch, const NeighbourJob& job) {
  if (suits_threads(job.keys, job.axis, std::ssize(job.q))) {
    const QuantileSelection<unsigned> selection(job);
    constexpr int kHalf = kMaxSortedByThread / 2;
    const auto kernel = selection.length <= kHalf ? quantiles_in_threads<kHalf> : quantiles_in_threads<2 * kHalf>;
    return launch_kernel(launch, kernel, {ceil_div(selection.rows, kNetworkThreads), kNetworkThreads}, selection);
  }
  const Staged keys(launch, job.keys, in_rows_along(job.keys, job.axis));
  quantiles_in_grid(launch, {keys.load(), job.axis, job.q, job.skip_nan, job.neighbours, job.counts});
}

}  // namespace ndops::detail
