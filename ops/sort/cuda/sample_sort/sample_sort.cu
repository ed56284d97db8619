// Sample sort of a very long row, in three trips through memory.
//
// 1. Partition: each tile is ordered by bucket, under splitters from a sample, and written back whole.
// 2. Partition: each bucket is read as its runs in those tiles, and ordered by sub-bucket, under a sample of its own.
// 3. Finish: a group of neighbouring sub-buckets, a few thousand items in all, is read likewise and sorted by one
//    block.
//
// Small kernels plan each step on the GPU, so the host never waits. No step is stable, but the result is, because the
// position is part of what is compared (items.cuh). The samples affect only the time.
//
// Onesweep is launched around it, in the same scratch memory. It takes the row instead if the keys need few of its
// passes, or if a sample has misled so badly that a sub-bucket does not fit a block.
#include "ops/sort/cuda/sample_sort/passes.cuh"
#include "ops/sort/cuda/sample_sort/planning.cuh"

namespace ndops::detail::sorting {
namespace {

using namespace sample_sort;

template <class F>
auto switch_item(const RowSort& job, F f) {
  const int words = job.keys.width / 4 + (job.sorted_values ? 1 : 0);
  return words == 1 ? f(Single{}) : words == 2 ? f(Double{}) : f(Triple{});
}

template <class Item>
unsigned second_tiles(const Plan<Item>& plan) {
  return plan.io.length() / Plan<Item>::kTileItems + plan.bucket_count;
}

/// Lays the plan's tables out from `memory` on, and returns their size. With no memory, it only measures.
template <class Item>
std::int64_t lay_out_tables(Plan<Item>& plan, std::byte* memory) {
  std::int64_t bytes = 0;
  const auto take = [&]<class T>(T*& table, std::int64_t count) {
    if (memory != nullptr) table = reinterpret_cast<T*>(memory + bytes);
    bytes += round_up(count * std::int64_t{sizeof(T)}, 256);
  };
  const std::int64_t buckets = plan.bucket_count;
  take(plan.bucket_starts, (buckets + 1) * plan.first_tiles);
  take(plan.sub_bucket_starts, std::int64_t{second_tiles(plan)} * Plan<Item>::kSubBucketPitch);
  take(plan.classifiers, buckets + 1);
  take(plan.buckets, buckets);
  take(plan.runs, buckets * plan.first_tiles);
  take(plan.tiles, second_tiles(plan));
  take(plan.groups, plan.group_capacity);
  return bytes;
}

template <class Item>
void sort_row(Cuda launch, const RowSort& job) {
  using P = Plan<Item>;
  const ScratchScope scope(*launch);
  const auto length = static_cast<unsigned>(job.length);
  const unsigned full_groups = length / P::GroupSort::kCapacity;
  P plan{};
  plan.io = RowIo<Item>(job);
  plan.bucket_count = buckets_for<kItemBytes<Item>>(length);
  plan.first_tiles = ceil_div(length, P::kTileItems);
  // Any two neighbouring groups of a bucket are more than a block holds.
  plan.group_capacity = 2 * (full_groups + plan.bucket_count) + length / P::kMaxRepeats;

  const unsigned capacity = bucket_offset(length, plan.bucket_count);
  const Onesweep onesweep(launch, job, capacity - length, lay_out_tables(plan, nullptr));
  lay_out_tables(plan, onesweep.memory().tables);
  plan.twice = ItemArray<Item>(onesweep.memory().buffers[0], capacity);
  plan.once = ItemArray<Item>(onesweep.memory().buffers[1], capacity);
  plan.progress = launch->scratch<Progress>(1);

  constexpr int kTileBytes = P::kTileItems * kItemBytes<Item> + P::TileCounters::kSharedBytes;
  constexpr int kSampleBytes = P::SampleSort::kSharedBytes, kFewPasses = kFewOnesweepPasses<kItemBytes<Item>>;
  const unsigned likely_groups = full_groups * 6 / 5 + plan.bucket_count;
  onesweep.survey(kFewPasses);
  launch_kernel(launch, plan_buckets<Item>, {1, P::kSamplingThreads, kSampleBytes}, plan, onesweep.memory(),
                onesweep.scheduler(), kFewPasses);
  launch_kernel(launch, partition<Item, false>, {plan.first_tiles, P::kPartition.threads, kTileBytes}, plan);
  launch_kernel(launch, plan_sub_buckets<Item>, {plan.bucket_count, P::kSamplingThreads, kSampleBytes}, plan);
  launch_kernel(launch, partition<Item, true>, {second_tiles(plan), P::kPartition.threads, kTileBytes}, plan);
  launch_kernel(launch, plan_groups<Item>, {plan.bucket_count, kMaxFanOut}, plan);
  launch_kernel(launch, finish<Item>, {likely_groups, P::kFinish.threads, P::GroupSort::kSharedBytes}, plan);
  onesweep.count(job.keys.width, &plan.progress->overflowed);
  onesweep.run_passes();
}

}  // namespace

bool suits_sample_sort(const RowSort& job) {
  if (job.keys.width < 4 || job.length > kMaxSampleSortLength) return false;
  // Values are gathered at the end, which beats only the passes of 64-bit keys. It needs the inputs to be intact.
  const bool in_place =
      job.keys.data == job.sorted_keys.data || (job.values && job.values.data == job.sorted_values.data);
  if ((job.values && job.keys.width == 4) || (job.sorted_values && in_place)) return false;
  return switch_item(job, [&]<class Item>(Item) {
    constexpr int kStaticSharedBytes = 4 << 10;
    return job.length >= min_sample_sort_length(job.keys.width, job.rows) &&
           Plan<Item>::SampleSort::kSharedBytes + kStaticSharedBytes <= device_limits().shared_bytes;
  });
}

void sort_by_sampling(Cuda launch, const RowSort& job) {
  for (std::int64_t r = 0; r < job.rows; ++r) {
    RowSort row = job;
    row.rows = 1;
    for (Rows* rows : {&row.keys, &row.values, &row.sorted_keys, &row.sorted_values}) {
      if (*rows) *rows = {static_cast<std::byte*>(rows->data) + r * rows->pitch * rows->width, job.length, rows->width};
    }
    switch_item(row, [&]<class Item>(Item) { sort_row<Item>(launch, row); });
  }
}

}  // namespace ndops::detail::sorting
