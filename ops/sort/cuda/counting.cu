// Counting sort, for keys of 8 or 16 bits without values.
//
// 1. Make each row's histogram, in shared memory first.
// 2. Scan the histograms.
// 3. Write the rows afresh from the counts.
#include "ops/engine/binary_search.hpp"
#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/scan/helpers.hpp"
#include "ops/sort/cuda/algorithms.cuh"

namespace ndops::detail::sorting {
namespace {

using Count = unsigned long long;
template <class T>
constexpr int kBins = 1 << 8 * sizeof(T);

struct CountingPlan {
  /// A block counts one chunk of a row, for one share of the bins: as many as fit its shared memory.
  Divisor shares, chunks;
  int bins_per_share;
  std::int64_t packs_per_chunk;
};

// Counters are indexed by a key's own bits, so only they, and not the keys, need encoding.
template <class T>
__global__ void __launch_bounds__(kCountingThreads<T>)
    count_keys(const RowSort job, const KeyCodec<unsigned> codec, const CountingPlan plan, Count* counts) {
  constexpr int kPer = kPerPack<T>, kThreads = kCountingThreads<T>;
  unsigned* counters = dynamic_shared<unsigned>();
  for (int i = threadIdx.x; i < plan.bins_per_share; i += kThreads) counters[i] = 0;
  __syncthreads();
  const auto [rest, share] = plan.shares.divide(blockIdx.x);
  const auto [row, chunk] = plan.chunks.divide(rest);
  const auto first_bin = static_cast<unsigned>(share * plan.bins_per_share);
  const auto count = [&](T key) {
    const unsigned bin = key - first_bin;
    if (sizeof(T) == 1 || bin < static_cast<unsigned>(plan.bins_per_share)) atomicAdd(counters + bin, 1U);
  };

  const T* keys = job.keys.row<T>(row);
  const std::int64_t head = std::min<std::int64_t>(-misalignment<kPer>(keys) & (kPer - 1), job.length);
  const std::int64_t packs = (job.length - head) / kPer, tail = head + packs * kPer;
  if (chunk == 0 && threadIdx.x < head) count(keys[threadIdx.x]);
  if (chunk == 0 && tail + threadIdx.x < job.length) count(keys[tail + threadIdx.x]);
  keys += head + chunk * plan.packs_per_chunk * kPer;
  load_in_batches<kPacksPerThread>(
      threadIdx.x, static_cast<int>(std::min(packs - chunk * plan.packs_per_chunk, plan.packs_per_chunk)), kThreads,
      [&](int i) { return load_aligned<kPer>(keys + i * kPer); },
      [&](const Pack<T>& pack, int) {
#pragma unroll
        for (const T key : pack.at) count(key);
      });
  __syncthreads();
  counts += row * kBins<T>;
  for (int i = threadIdx.x; i < plan.bins_per_share; i += kThreads) {
    if (counters[i] != 0) atomicAdd(counts + (codec.encode(first_bin + i) >> (32 - 8 * sizeof(T))), Count{counters[i]});
  }
}

/// The first bin, from `low` to `high`, that ends after `position`.
__device__ __forceinline__ int bin_of(const Count* ends, int low, int high, Count position) {
  return first_where(low, high, [=](int bin) { return ends[bin] > position; });
}

/// The same over all the bins, by a warp that tests 32 at a time.
template <int Bins>
__device__ __forceinline__ int bin_by_warp(const Count* ends, Count position) {
  int low = 0;
#pragma unroll
  for (int span = Bins; span > 1; span = ceil_div(span, kWarp)) {
    const int step = ceil_div(span, kWarp);
    low += step * first_lane_with(ends[min(low + (lane_id() + 1) * step, Bins) - 1] > position);
  }
  return low;
}

// A block finds the bins of its two ends, and each thread then searches between those: mostly not at all.
template <class T>
__global__ void __launch_bounds__(kWritingThreads) write_keys(const RowSort job, const KeyCodec<unsigned> codec,
                                                              Divisor blocks_per_row, const Count* __restrict__ ends) {
  constexpr int kPer = kPerPack<T>, kBlockKeys = kWritingThreads * kPacksPerThread * kPer;
  __shared__ int bounds[2];
  const auto [row, block] = blocks_per_row.divide(blockIdx.x);
  T* out = job.sorted_keys.row<T>(row);
  ends += row * kBins<T>;
  const std::int64_t start = block * kBlockKeys - misalignment<kPer>(out);
  if (warp_id() < 2) {
    const int bin =
        bin_by_warp<kBins<T>>(ends, std::clamp<std::int64_t>(start + warp_id() * kBlockKeys, 0, job.length - 1));
    if (lane_id() == 0) bounds[warp_id()] = bin;
  }
  __syncthreads();
  const auto key_of = [&](unsigned bin) { return static_cast<T>(codec.decode(bin << (32 - 8 * sizeof(T)))); };
  int bin = bounds[0];
#pragma unroll 1
  for (int u = 0; u < kPacksPerThread; ++u) {
    const std::int64_t first = start + (u * kWritingThreads + threadIdx.x) * kPer;
    if (first >= job.length) return;
    const PackSpan span = PackSpan::of<kPer>(first, job.length);
    bin = bin_of(ends, bin, bounds[1], first + span.begin);
    if (static_cast<std::int64_t>(ends[bin]) >= first + span.end) {
      store_pack(out + first, 1, span, splat<kPer>(key_of(bin)));
      continue;
    }
    for (int e = span.begin; e < span.end; ++e) {
      if (static_cast<std::int64_t>(ends[bin]) <= first + e) bin = bin_of(ends, bin + 1, bounds[1], first + e);
      out[first + e] = key_of(bin);
    }
  }
}

template <class T>
void count_and_write(Cuda launch, const RowSort& job) {
  const KeyCodec<unsigned> codec(job.dtype, job.descending);
  const Operand counts{{DType::uint64, ShapeInfo({job.rows, kBins<T>})},
                       zeroed_scratch<Count>(launch, job.rows * kBins<T>)};

  // Every block ends by adding to all its bins, so there are no more blocks than fill the GPU.
  const int bins_per_share = std::min<int>(kBins<T>, floor_power_of_two(device_limits().shared_bytes / 4));
  const int shares = kBins<T> / bins_per_share;
  const std::int64_t resident = device_limits().multiprocessors * (sizeof(T) == 1 ? 8 : 1);
  const std::int64_t packs = ceil_div(job.length, kPerPack<T>);
  const std::int64_t wanted_chunks = std::max<std::int64_t>(resident / (shares * job.rows), 1);
  const auto per_chunk =
      std::clamp<std::int64_t>(ceil_div(packs, wanted_chunks), kCountingThreads<T> * kPacksPerThread, 1 << 24);
  const CountingPlan plan{shares, ceil_div(packs, per_chunk), bins_per_share, per_chunk};
  launch_kernel(launch, count_keys<T>,
                {job.rows * plan.chunks.value() * shares, kCountingThreads<T>, bins_per_share * 4}, job, codec, plan,
                counts.as<Count>());

  helpers::running_sums(launch, counts, counts, 1);
  const std::int64_t blocks_per_row = ceil_div(packs + 1, kWritingThreads * kPacksPerThread);
  launch_kernel(launch, write_keys<T>, {job.rows * blocks_per_row, kWritingThreads}, job, codec, blocks_per_row,
                counts.as<Count>());
}

}  // namespace

void sort_by_counting(Cuda launch, const RowSort& job) {
  if (job.keys.width == 1) count_and_write<std::uint8_t>(launch, job);
  else count_and_write<std::uint16_t>(launch, job);
}

}  // namespace ndops::detail::sorting
