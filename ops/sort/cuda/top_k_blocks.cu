// top_k by sampling (sampling.hpp), with a block for each row.
//
// 1. Each thread draws a group of the sample, and radix select among the groups' minima gives a bound.
// 2. One pass over the row keeps the items that do not exceed it, the candidates, in shared memory.
// 3. A partial sort of the candidates gives the result.
//
// If the candidates are too few or too many, radix select on the row gives a sure bound, and step 2 runs again. The
// sample and the order of the atomics affect the time, and never the result.
#include "ops/sort/cuda/filter.cuh"
#include "ops/sort/cuda/partial_sort.cuh"
#include "ops/sort/cuda/top_k.cuh"

namespace ndops::detail::selecting {
namespace {

constexpr int kMinThreads = 64, kMaxThreads = 1024;

/// Leaves up to `capacity` candidates after the histogram, and returns how many there are in all.
template <class Word>
__device__ __forceinline__ int filter_row(const Row<Word>& row, Item<Word> bound, int capacity) {
  __shared__ int found;
  Item<Word>* items = after_bins<Item<Word>>();
  const Threshold threshold(row.job, bound);
  if (threadIdx.x == 0) found = 0;
  __syncthreads();
  for_each_tile(row, 0, 1, [&](const WarpTile<Word>& tile) {
    const unsigned passing = tile.passing(threshold);
    if (passing == 0) return;
    const int place = atomicAdd(&found, __popc(passing));
    if (place + __popc(passing) > capacity) return;
    // Few lanes have a candidate at each step, so making items of them waits until all lanes can work.
    Item<Word>* to = items + place;
    tile.for_each(passing, [&](Word key, unsigned position) { *to++ = Item<Word>{key} << 32 | position; });
  });
  __syncthreads();
  const int count = found;
  for (int i = static_cast<int>(threadIdx.x); i < count && count <= capacity; i += static_cast<int>(blockDim.x))
    items[i] = row.job.item_of(static_cast<Word>(items[i] >> 32), static_cast<int>(items[i]));
  return count;
}

template <class Word>
__global__ void __launch_bounds__(kMaxThreads)
    select_in_block(const __grid_constant__ Selection<Word> job, const SamplePlan sample, int capacity) {
  constexpr int kTile = WarpTile<Word>::kSize;
  const Row row(job, blockIdx.x);
  const Item<Word> least = draw_group(row, sample, static_cast<int>(threadIdx.x));
  Item<Word> bound = radix_select([&](auto visit) { visit(least); },
                                  Range<Item<Word>>{0, job.last_item(), 0, sample.groups}, sample.fewest, sample.most);
  int count = 0;
  while (count = filter_row(row, bound, capacity), count < job.kept || count > capacity) {
    __syncthreads();
    bound = radix_select(row_items(row, 0, 1), Range<Item<Word>>{0, job.last_item(), 0, job.length}, job.kept,
                         capacity - kTile);
  }
  partial_sort(row, count, capacity, bound + kTile, job.kept, 0);
}

struct BlockPlan {
  SamplePlan sample;
  int capacity;
  bool fits;
};

/// Small blocks are best, as some read while others sort. They grow until they fill the multiprocessors with threads.
template <class Word>
BlockPlan plan_blocks(const SortJob& job) {
  const auto length = static_cast<int>(job.length()), kept = static_cast<int>(job.kept());
  const std::int64_t rows = job.keys.size() / length, multiprocessors = device_limits().multiprocessors;
  const double sigmas = rows >= kManyRows * multiprocessors ? kSigmasForManyRows : kSigmas;
  const auto plan_for = [&](int threads, int draws) {
    const SamplePlan sample = plan_sample(length, kept, threads, draws, sigmas);
    const int needed = std::min(std::max(sample.most_candidates, kept), length) + WarpTile<Word>::kSize;
    const int wanted = std::max(needed, sample.usual_candidates + kept + kept / 4 + WarpTile<Word>::kSize);
    const int room = most_shared_items<Word>(threads);
    return BlockPlan{sample, std::min(wanted, room), needed <= room};
  };
  const auto draws_for = [&](int threads) {
    return std::clamp(length / (threads * kElementsPerDraw), kFewestDrawsPerThread, kMostDrawsPerThread);
  };
  const double shared_room = kMostOfSharedMemory * most_shared_items<Word>(kMaxThreads);
  for (int threads = kMinThreads; threads < kMaxThreads; threads *= 2) {
    const int blocks = kMaxThreads / threads;
    const auto has_room = [&](const BlockPlan& plan) { return plan.capacity * blocks <= shared_room; };
    BlockPlan plan = plan_for(threads, draws_for(threads));
    if (!has_room(plan)) plan = plan_for(threads, 2 * draws_for(threads));  // a larger sample lets fewer through
    const bool fills_gpu = 2 * rows * threads > multiprocessors * kMaxThreads;
    if (has_room(plan) && (fills_gpu || threads * WarpTile<Word>::kKeys >= length)) return plan;
  }
  const BlockPlan plan = plan_for(kMaxThreads, draws_for(kMaxThreads));
  return plan.fits ? plan : plan_for(kMaxThreads, kMostDrawsPerThread);
}

}  // namespace

bool fits_one_block(const SortJob& job) {
  return switch_word(job.keys.dtype, [&]<class Word>(Word) { return plan_blocks<Word>(job).fits; });
}

void top_k_in_blocks(Cuda launch, const SortJob& job) {
  switch_word(job.keys.dtype, [&]<class Word>(Word) {
    const Selection<Word> selection(job);
    const BlockPlan plan = plan_blocks<Word>(job);
    const int threads = plan.sample.groups;
    launch_kernel(launch, select_in_block<Word>,
                  {selection.rows, threads, shared_bytes_for<Word>(threads, plan.capacity)}, selection, plan.sample,
                  plan.capacity);
  });
}

}  // namespace ndops::detail::selecting
