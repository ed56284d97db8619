// Finds candidates by sampling (sampling.hpp), with many blocks for each row.
//
// 1. `draw_sample` writes the minima of the sample's groups, and `choose_bound` radix-selects a bound among them.
// 2. `filter_rows` reads the rows once, and lists the items that do not exceed their bounds.
// 3. `retry_rows` nearly always returns at once. If a row's candidates are too few or too many, it finds a sure bound
//    by radix select on the row, and lists them afresh.
//
// The sample and the order of the atomics affect the time, and never which items are among the first k.
#include <cuda/atomic>

#include "ops/engine/cuda/occupancy.cuh"
#include "ops/sort/cuda/candidates.cuh"
#include "ops/sort/cuda/top_k_tuning.hpp"

namespace ndops::detail::selecting {
namespace {

constexpr int kWarpsPerBlock = kFilterThreads / kWarp, kBinBytes = kFilterThreads * sizeof(Bins);
constexpr int kGroupsPerThread = 8, kGroups = kGroupsPerThread * kFilterThreads, kSamplingThreads = 64;

/// How far the radix select on one row has got.
template <class Word>
struct Retry {
  Bins bins[kFilterThreads];
  Range<Item<Word>> range;
  unsigned tickets;
  int parts_done, passes_done;
  /// The passes that may start. It is the highest int once the range is narrow enough.
  int last_open_pass;
};

template <class Word>
__global__ void __launch_bounds__(kSamplingThreads)
    draw_sample(const __grid_constant__ Selection<Word> job, const SamplePlan sample, Item<Word>* minima) {
  const Row row(job, thread_in_grid() / kGroups);
  minima[thread_in_grid()] = draw_group(row, sample, static_cast<int>(thread_in_grid() % kGroups));
}

// It also starts the row's tally and its retry.
template <class Word>
__global__ void __launch_bounds__(kFilterThreads)
    choose_bound(const __grid_constant__ Selection<Word> job, const SamplePlan sample, const Item<Word>* minima,
                 const Candidates<Word> candidates, Retry<Word>* retries) {
  Item<Word> own[kGroupsPerThread];
#pragma unroll
  for (int i = 0; i < kGroupsPerThread; ++i)
    own[i] = minima[std::int64_t{blockIdx.x} * kGroups + i * kFilterThreads + threadIdx.x];
  const auto source = [&](auto visit) {
#pragma unroll
    for (const Item<Word> item : own) visit(item);
  };
  const Item<Word> bound =
      radix_select(source, Range<Item<Word>>{0, job.last_item(), 0, kGroups}, sample.fewest, sample.most);
  Retry<Word>& retry = retries[blockIdx.x];
  retry.bins[threadIdx.x] = {};
  if (threadIdx.x != 0) return;
  candidates.tallies[blockIdx.x] = {{job, bound}, bound + WarpTile<Word>::kSize, {0, 0}};
  retry.range = {0, job.last_item(), 0, job.length};
  retry.tickets = retry.parts_done = retry.passes_done = retry.last_open_pass = 0;
}

/// Lists the candidates in a tile for each warp, with one atomic for the block.
template <class Word>
__device__ __forceinline__ void filter_tiles(const Row<Word>& row, int first_tile, const Threshold<Word>& threshold,
                                             const Candidates<Word>& candidates, int* found) {
  __shared__ int first_place;
  const WarpTile tile(row, first_tile + warp_id());
  unsigned passing = tile.passing(threshold);
  const auto [before, total] = block_exclusive_sum(__popc(passing));
  if (total == 0) return;
  if (threadIdx.x == 0) first_place = atomicAdd(found, total);
  __syncthreads();
  // The few that pass are read again, from the cache, which frees the tile's registers for more blocks.
  for (int place = first_place + before; passing != 0 && place < candidates.capacity; passing &= passing - 1)
    candidates.list(row.number)[place++] = row.item(tile.position(__ffs(static_cast<int>(passing)) - 1));
}

template <class Word>
__global__ void __launch_bounds__(kFilterThreads, resident_blocks(kFilterThreads, 4))
    filter_rows(const __grid_constant__ Selection<Word> job, const Candidates<Word> candidates, Divisor parts) {
  const auto [number, part] = parts.divide(blockIdx.x);
  auto& tally = candidates.tallies[number];
  filter_tiles(Row(job, number), static_cast<int>(part) * kWarpsPerBlock, Threshold(tally.threshold), candidates,
               tally.found);
}

/// Adds a part of the row to the pass's histogram. The block that adds the last part narrows the range, and opens the
/// next pass.
template <class Word>
__device__ __forceinline__ void count_part(const Row<Word>& row, Retry<Word>& retry, Range<Item<Word>> range, int pass,
                                           int part, int parts, int most) {
  Bins bins = count_digits(row_items(row, part, parts), Digit(range));
  if (!add_to_totals(bins, retry.bins, &retry.parts_done, parts)) return;
  __threadfence();  // the next pass may start within this launch
  range = choose_bin(range, bins, row.job.kept);
  if (threadIdx.x != 0) return;
  retry.range = range;
  retry.passes_done = pass + 1;
  cuda::atomic_ref<int, cuda::thread_scope_device>(retry.last_open_pass)
      .store(range.ends_by(most) ? INT32_MAX : pass + 1, cuda::memory_order_release);
}

// A row's blocks take tickets for the parts of one pass after another, and the last pass is the filter. So a block
// waits only for blocks that are running.
template <class Word>
__global__ void __launch_bounds__(kFilterThreads)
    retry_rows(const __grid_constant__ Selection<Word> job, const Candidates<Word> candidates, Retry<Word>* retries,
               int parts) {
  const int number = static_cast<int>(blockIdx.x) / parts;
  auto& tally = candidates.tallies[number];
  if (tally.found[0] >= job.kept && tally.found[0] <= candidates.capacity) return;
  const Row row(job, number);
  Retry<Word>& retry = retries[number];
  for (;; __syncthreads()) {
    const auto [pass, part] = small_divide(static_cast<int>(take_ticket(&retry.tickets)), parts);
    int open = 0;
    if (threadIdx.x == 0) {
      const cuda::atomic_ref<int, cuda::thread_scope_device> last_open_pass(retry.last_open_pass);
      while ((open = last_open_pass.load(cuda::memory_order_acquire)) < pass) __nanosleep(200);
    }
    if (__syncthreads_or(open == INT32_MAX) == 0) {
      count_part(row, retry, retry.range, pass, part, parts, candidates.capacity - WarpTile<Word>::kSize);
      continue;
    }
    if (pass > retry.passes_done) return;
    const Threshold threshold(job, retry.range.high);
    if (part == 0 && threadIdx.x == 0) tally.high = retry.range.high + WarpTile<Word>::kSize;
    for (int tile = part * kWarpsPerBlock; tile < WarpTile<Word>::count(job.length); tile += parts * kWarpsPerBlock) {
      filter_tiles(row, tile, threshold, candidates, tally.found + 1);
      __syncthreads();
    }
  }
}

}  // namespace

template <class Word>
Candidates<Word> find_candidates(Cuda launch, const Selection<Word>& job) {
  using Tally = typename Candidates<Word>::Tally;
  const int draws = std::clamp(job.length / (kGroups * kElementsPerDraw), 1, kMostDrawsPerThread);
  const SamplePlan sample = plan_sample(job.length, job.kept, kGroups, draws, kSigmas);
  const int capacity = std::max(sample.most_candidates, job.kept) + WarpTile<Word>::kSize;
  const Candidates<Word> candidates{launch->scratch<Item<Word>>(job.rows * capacity),
                                    static_cast<Tally*>(launch->workspace(job.rows * sizeof(Tally))), capacity,
                                    sample.usual_candidates};
  auto* minima = launch->scratch<Item<Word>>(job.rows * kGroups);
  auto* retries = launch->scratch<Retry<Word>>(job.rows);

  launch_kernel(launch, draw_sample<Word>, {job.rows * (kGroups / kSamplingThreads), kSamplingThreads}, job, sample,
                minima);
  launch_kernel(launch, choose_bound<Word>, {job.rows, kFilterThreads, kBinBytes}, job, sample, minima, candidates,
                retries);
  const int parts = ceil_div(WarpTile<Word>::count(job.length), kWarpsPerBlock);
  launch_kernel(launch, filter_rows<Word>, {job.rows * parts, kFilterThreads}, job, candidates, parts);
  const auto sharing = static_cast<int>(ceil_div(2 * device_limits().multiprocessors, job.rows));
  const int retry_parts = std::min(parts, sharing);
  launch_kernel(launch, retry_rows<Word>, {job.rows * retry_parts, kFilterThreads, kBinBytes}, job, candidates, retries,
                retry_parts);
  return candidates;
}

template Candidates<std::uint32_t> find_candidates(Cuda, const Selection<std::uint32_t>&);
template Candidates<std::uint64_t> find_candidates(Cuda, const Selection<std::uint64_t>&);

}  // namespace ndops::detail::selecting
