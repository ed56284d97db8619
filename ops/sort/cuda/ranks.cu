// Ranks in rows that fit one block. It sorts the keys alone, by the merge sort of block_merge.cuh, and then finds each
// element among them by binary search. That costs less than carrying positions, and the results are written in order.
#include "ops/engine/cuda/block_merge.cuh"
#include "ops/engine/staging.hpp"
#include "ops/sort/cuda/quantiles_tuning.hpp"
#include "ops/sort/cuda/selection.cuh"

namespace ndops::detail {
namespace {

using namespace selecting;
using sorting::kWarpItems, sorting::kWarpSmemWords;

constexpr int kMaxRankThreads = 1024, kBatch = 8;

/// The ordered keys at `first` and at every 32 after it. Past the row's end they are the highest Word.
template <int N>
__device__ __forceinline__ void load_keys(unsigned (&keys)[N], const Row<unsigned>& row, int first) {
  const int room = row.job.length - first;
  switch_key_bytes<unsigned>(row.job.key_width, [&]<class T>(T) {
    const T* from = row.keys<T>() + first;
#pragma unroll
    for (int i = 0; i < N; ++i) keys[i] = i * kWarp < room ? from[i * kWarp] : 0;
  });
#pragma unroll
  for (int i = 0; i < N; ++i) keys[i] = i * kWarp < room ? row.job.codec.ordered_key(keys[i]) : ~0U;
}

/// For each key, how many sorted ones satisfy `precedes(sorted, key)`. Each lane starts in its own bank, up to 32 words
/// before the first, where there must be zeros. So only the last few steps meet conflicts.
template <class Precedes>
__device__ __forceinline__ void count_preceding(int (&counts)[kBatch], const unsigned (&keys)[kBatch],
                                                const unsigned* sorted, int length, Precedes precedes) {
  constexpr int kBytes = sizeof(unsigned);
  const auto* start = reinterpret_cast<const char*>(sorted);
  int last_bytes[kBatch];
#pragma unroll
  for (int& last : last_bytes) last = (lane_id() - kWarp) * kBytes;
#pragma unroll 1
  for (int step = kBytes << (31 - __clz(length + kWarp - 1)); step >= kBytes; step /= 2) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const int probe = min(last_bytes[i] + step, (length - 1) * kBytes);
      if (precedes(*reinterpret_cast<const unsigned*>(start + probe), keys[i])) last_bytes[i] = probe;
    }
  }
#pragma unroll
  for (int i = 0; i < kBatch; ++i) counts[i] = max((last_bytes[i] >> 2) + 1, 0);
}

__global__ void __launch_bounds__(kMaxRankThreads)
    rank_rows(const __grid_constant__ Selection<unsigned> job, unsigned highest_number, double share_of_ties) {
  unsigned* sorted = dynamic_shared<unsigned>() + kWarp;
  if (warp_id() == 0) sorted[lane_id() - kWarp] = 0;
  const int warp_start = warp_id() * kWarpItems;
  sorting::ThreadItems items;
  load_keys(items, Row<unsigned>(job, blockIdx.x), warp_start + lane_id());
  sorting::sort_block(items, sorted);

  const Row<unsigned> row(job, blockIdx.x);
#pragma unroll 1
  for (int start = warp_id() * kBatch * kWarp; start < job.length; start += static_cast<int>(blockDim.x) * kBatch) {
    const int first = start + lane_id();
    unsigned keys[kBatch];
    int below[kBatch], through[kBatch];
    load_keys(keys, row, first);
    count_preceding(below, keys, sorted, job.length, std::less());
    bool has_tie = false;
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      through[i] = below[i] + 1;
      has_tie |= through[i] < job.length && sorted[through[i]] == keys[i];
    }
    if (has_tie) count_preceding(through, keys, sorted, job.length, std::less_equal());
    double* ranks = static_cast<double*>(job.kept_keys) + row.start[kSortedKeys] + first;
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const double rank = below[i] + 1 + share_of_ties * (through[i] - below[i] - 1);
      if (first + i * kWarp < job.length)
        ranks[i * kWarp] = keys[i] > highest_number ? std::numeric_limits<double>::quiet_NaN() : rank;
    }
  }
}

}  // namespace

bool helpers::rank_in_blocks(Cuda launch, const Operand& ranks, const Operand& keys, int axis, double share_of_ties) {
  const std::int64_t length = keys.layout.extent(axis), warps = ceil_div(length, kWarpItems);
  const std::int64_t shared_bytes = (kWarp + warps * kWarpSmemWords) * 4;
  const bool fits = warps * kWarp <= kMaxRankThreads && shared_bytes <= device_limits().shared_bytes;
  const bool fills_gpu =
      length <= sorting::kAlwaysOneBlock || keys.size() / length >= device_limits().multiprocessors / 4;
  if (size_of(keys.dtype) > 4 || length < kMinRankedLength || !fits || !fills_gpu) return false;
  const Staged rows(launch, keys, in_rows_along(keys, axis)), out(launch, ranks, in_rows_along(ranks, axis));
  const Selection<unsigned> job({rows.load(), axis, false, &out.operand(), &out.operand()});
  launch_kernel(launch, rank_rows, {job.rows, static_cast<int>(warps * kWarp), static_cast<int>(shared_bytes)}, job,
                highest_number_key<unsigned>(keys.dtype), share_of_ties);
  out.store();
  return true;
}

}  // namespace ndops::detail
