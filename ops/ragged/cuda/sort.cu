// Segmented merge sort. The work is cut by elements, and a row takes only the rounds of merges that its length needs.
//
// 1. A row is one run, or several if it is more than a block can hold. A block takes the runs that begin in its tile
//    (../tiles.hpp), and sorts them in batches of as many as fit (run_sort.cuh).
// 2. The runs of the long rows are merged (merge.cuh).
#include "ops/engine/atomics.hpp"
#include "ops/engine/cuda/occupancy.cuh"
#include "ops/engine/cuda/ptx.cuh"
#include "ops/ragged/cuda/merge.cuh"
#include "ops/ragged/cuda/run_sort.cuh"

namespace ndops::detail {
namespace {

using namespace ragged;

/// Where a run ends among a batch's keys, and among the block's threads.
struct RunEnd {
  int key, thread;
};

/// A block's shared memory. Unless `ByIndex`, the words that are sorted are the keys themselves, and replace them.
template <class Word, bool ByIndex>
struct SortMemory {
  static constexpr int kBytesPerThread =
      kThreadItems * (sizeof(Word) + (ByIndex ? 4 : 0)) + sizeof(Share) + sizeof(RunEnd);
  /// The blocks that an H100's multiprocessor has room for, in shared memory and in registers.
  static constexpr int kBlocks = sizeof(Word) == 8 ? 2 : ByIndex ? 3 : 4;

  Word* keys = dynamic_shared<Word>();
  unsigned* words = reinterpret_cast<unsigned*>(keys + (ByIndex ? blockDim.x * kThreadItems : 0));
  Share* shares = reinterpret_cast<Share*>(words + blockDim.x * kThreadItems);
  RunEnd* ends = reinterpret_cast<RunEnd*>(shares + blockDim.x);
};

/// Neighbouring runs that a block sorts together.
struct Batch {
  int runs;
  /// This thread's run: where it is among the batch's keys. Past the last run it is empty.
  int own_begin, own_size;
};

/// Takes the runs from element `first` on, as far as they fit and begin before `limit`, and fills `ends`. The threads
/// pass successive rows. A run of a long row is taken alone. It ends with a barrier.
__device__ __forceinline__ Batch take_runs(RunEnd* ends, RowSpan own, std::int64_t first, std::int64_t limit,
                                           bool is_long) {
  const int thread = static_cast<int>(threadIdx.x), capacity = static_cast<int>(blockDim.x) * kThreadItems;
  const bool exists = is_long ? thread == 0 : own.begin < limit && own.end - first <= capacity;
  const auto begin = static_cast<int>(std::clamp<std::int64_t>(own.begin - first, 0, capacity));
  const auto end = static_cast<int>(std::min<std::int64_t>(own.end - first, capacity));
  const int threads = end - begin > kMaxEnumeratedRun ? ceil_div(end - begin, kThreadItems) : 0;
  ends[thread] = {end, block_exclusive_sum(threads).prefix + threads};
  const bool fits = exists && ends[thread].thread <= static_cast<int>(blockDim.x);
  return {__syncthreads_count(fits), begin, fits ? end - begin : 0};
}

__device__ __forceinline__ Share own_share(const RunEnd* ends, int runs) {
  const int thread = static_cast<int>(threadIdx.x);
  const int run = first_where(0, runs, [&](int i) { return ends[i].thread > thread; });
  if (run == runs) return {};
  const RunEnd before = run > 0 ? ends[run - 1] : RunEnd{};
  const int size = ends[run].key - before.key;
  return {before.key, size, (thread - before.thread) * kThreadItems, ~0U >> __clz(size - 1)};
}

template <class Word>
struct KeyRange {
  Word low, high;
};

/// Fills `keys` from element `first` on, and returns their range if that is wanted. It ends with a barrier.
template <bool HasRange, class Word>
__device__ __forceinline__ KeyRange<Word> load_keys(Word* keys, const SortPlan<Word>& plan, std::int64_t first,
                                                    int count) {
  __shared__ Word inverted_lows[kMaxSortThreads / kWarp], highs[kMaxSortThreads / kWarp];
  const int start = warp_id() * sorting::kWarpItems;
  Word low = ~Word{0}, high = 0;
  switch_key_bytes<Word>(plan.key_width, [&]<class T>(T) {
    if (start >= count) return;
    // Every load is in flight before the first is used. Past the end the last key repeats, which keeps the range.
    const T* from = static_cast<const T*>(plan.input) + first;
    pin_global(from);
    T loaded[kThreadItems];
#pragma unroll
    for (int u = 0; u < kThreadItems; ++u)
      loaded[u] = from[static_cast<unsigned>(min(start + lane_id() + u * kWarp, count - 1))];
#pragma unroll
    for (int u = 0; u < kThreadItems; ++u) {
      const Word key = HasRange ? plan.codec.ordered_key(loaded[u]) : plan.codec.encode(loaded[u]);
      keys[start + lane_id() + u * kWarp] = key;
      low = min(low, key);
      high = max(high, key);
    }
  });
  if constexpr (HasRange) {
    low = warp_max(~low);
    high = warp_max(high);
    if (lane_id() == 0) {
      inverted_lows[warp_id()] = low;
      highs[warp_id()] = high;
    }
  }
  __syncthreads();
  if constexpr (!HasRange) return {};
  const int warp = min(lane_id(), static_cast<int>(blockDim.x) / kWarp - 1);
  return {~warp_max(inverted_lows[warp]), warp_max(highs[warp])};
}

/// A thread's enumeration sort of a run that is too short to be worth 32 places. `first` is its first element.
template <bool ByIndex, class Word>
__device__ __forceinline__ void enumerate_run(const SortPlan<Word>& plan, const SortBuffer& to, std::int64_t first,
                                              const Word* keys, int size) {
  Word own[kMaxEnumeratedRun];
  int ranks[kMaxEnumeratedRun];
#pragma unroll
  for (int i = 0; i < kMaxEnumeratedRun; ++i) {
    own[i] = i < size ? keys[i] : ~Word{0};
    ranks[i] = i;
#pragma unroll
    for (int earlier = 0; earlier < i; ++earlier) {
      if (own[earlier] <= own[i]) continue;
      ++ranks[earlier];
      --ranks[i];
    }
  }
  plan.template store<ByIndex>(to, first, [&](auto put) {
#pragma unroll
    for (int i = 0; i < kMaxEnumeratedRun; ++i) {
      if (i < size) put(ranks[i], own[i], first + i);
    }
  });
}

template <bool ByIndex, class Word>
__device__ __forceinline__ void sort_batch(const SortPlan<Word>& plan, const SortBuffer& to, std::int64_t first,
                                           const Batch& batch) {
  const SortMemory<Word, ByIndex> memory;
  const RunEnd all = memory.ends[batch.runs - 1];
  const KeyRange<Word> range = load_keys<ByIndex>(memory.keys, plan, first, all.key);
  if (batch.own_size > 0 && batch.own_size <= kMaxEnumeratedRun)
    enumerate_run<ByIndex>(plan, to, first + batch.own_begin, memory.keys + batch.own_begin, batch.own_size);
  if (all.thread == 0) return;

  const Share own = memory.shares[threadIdx.x] = own_share(memory.ends, batch.runs);
  if constexpr (ByIndex)
    RunArgsort<Word>(memory.words, memory.keys, own, range.low, range.high, plan.codec.key_bits()).run();
  else sort_runs(memory.words, own, [&](int /*i*/, int place) { return memory.keys[own.run_begin + place]; });

  // A warp stores one thread's share at a time.
  plan.template store<ByIndex>(to, first, [&](auto put) {
    const int end = min((warp_id() + 1) * kWarp, all.thread);
#pragma unroll 4
    for (int thread = warp_id() * kWarp; thread < end; ++thread) {
      const Share share = memory.shares[thread];
      const unsigned word = memory.words[thread * kThreadItems + lane_id()];
      const int place = share.first_place + lane_id();
      const int index = share.run_begin + static_cast<int>(word & share.index_mask);
      if (place < share.run_size) put(share.run_begin + place, ByIndex ? memory.keys[index] : word, first + index);
    }
  });
}

template <class Word, bool ByIndex>
__global__ void __launch_bounds__(kMaxSortThreads, resident_blocks(kMaxSortThreads, SortMemory<Word, ByIndex>::kBlocks))
    sort_tiles(const __grid_constant__ SortPlan<Word> plan) {
  const RaggedRows& rows = plan.tiles.rows;
  if (rows.are_bad()) return;
  const SortMemory<Word, ByIndex> memory;
  const Tile tile = plan.tiles[blockIdx.x];
  const std::int64_t capacity = 1 << plan.capacity_bits;
  // The first row may have begun in an earlier tile, which then has the run that reaches into this one.
  std::int64_t row = tile.first_row;
  RowSpan span = rows[row];
  std::int64_t first = std::min(span.begin + ((tile.elements.begin - span.begin + capacity - 1) & -capacity), span.end);
  if (first == span.end) ++row;
  while (first < tile.elements.end) {
    span = rows[row];
    const RowSpan own{rows.offset(std::min(row + threadIdx.x, rows.count)),
                      rows.offset(std::min(row + threadIdx.x + 1, rows.count))};
    const bool is_long = span.size() > capacity;
    const int rounds = is_long ? plan.rounds_for(span) : 0;
    if (threadIdx.x == 0) {
      const auto ahead = static_cast<int>(std::min(capacity, tile.elements.end - first));
      prefetch_to_l2(static_cast<const std::byte*>(plan.input) + first * plan.key_width, ahead * plan.key_width);
      if (is_long) {
        plan.partial_runs[atomicAdd(&plan.progress->partial_runs, 1)] = {span, first};
        raise_to(&plan.progress->most_rounds, static_cast<unsigned>(rounds));
      }
    }
    const Batch batch = take_runs(memory.ends, own, first, tile.elements.end, is_long);
    const std::int64_t next = first + memory.ends[batch.runs - 1].key;
    if (next >= span.end) row += batch.runs;
    sort_batch<ByIndex>(plan, plan.buffer_for(rounds), first, batch);
    first = next;
  }
}

/// Gives the plan what long rows need, and returns the most runs that they can have.
template <class Word>
std::int64_t prepare_merges(Cuda launch, SortPlan<Word>& plan, const RaggedSort& job) {
  const std::int64_t length = job.rows.length, whole_runs = length >> plan.capacity_bits;
  if (length <= 1 << plan.capacity_bits) return 0;
  const DType position_dtype = length <= UINT32_MAX ? DType::uint32 : DType::uint64;
  const int position_width = size_of(position_dtype);
  for (SortBuffer& buffer : plan.buffers) {
    // The output serves as the first buffer, as far as it can.
    const SortBuffer spare = &buffer == plan.buffers ? plan.output : SortBuffer{};
    buffer = {spare.keys != nullptr ? spare.keys : launch->scratch(job.keys.dtype, {length}).data, nullptr,
              position_width};
    if (job.positions == nullptr) continue;
    buffer.positions =
        spare.position_width == position_width ? spare.positions : launch->scratch(position_dtype, {length}).data;
  }
  constexpr int kProgressWords = sizeof(MergeProgress) / sizeof(unsigned);
  auto* counters = zeroed_scratch<unsigned>(launch, kProgressWords + whole_runs);
  plan.progress = reinterpret_cast<MergeProgress*>(counters);
  plan.runs_made = counters + kProgressWords;
  plan.partial_runs = launch->scratch<PartialRun>(2 * whole_runs);
  return 2 * whole_runs;
}

template <class Word, bool ByIndex>
void sort_rows(Cuda launch, const RaggedSort& job) {
  constexpr int kBytesPerThread = SortMemory<Word, ByIndex>::kBytesPerThread, kStaticBytes = 1 << 10;
  const DeviceLimits& limits = device_limits();
  int threads = kMaxSortThreads;
  while (threads * kBytesPerThread + kStaticBytes > limits.shared_bytes) threads /= 2;
  const std::int64_t steps = std::clamp((job.rows.length + job.rows.count) / kSortTiles, kMinSortSteps, kMaxSortSteps);
  const KeyCodec<Word> codec(job.keys.dtype, job.descending);
  SortPlan<Word> plan{};
  plan.tiles = cut_into_tiles(launch, job.rows, steps);
  plan.codec = job.positions != nullptr ? codec : codec.without_ties();
  plan.key_width = size_of(job.keys.dtype);
  plan.capacity_bits = ceil_log2(threads * kThreadItems);
  plan.input = job.keys.data;
  if (job.positions != nullptr) plan.output = {nullptr, job.positions->data, size_of(job.positions->dtype)};
  else plan.output = {job.sorted_keys->data, nullptr, 0};
  const std::int64_t runs = prepare_merges(launch, plan, job);
  launch_kernel(launch, sort_tiles<Word, ByIndex>, {plan.tiles.count, threads, threads * kBytesPerThread}, plan);

  const auto merge = job.positions == nullptr              ? merge_runs<Word, void>
                     : plan.buffers[0].position_width == 4 ? merge_runs<Word, std::uint32_t>
                                                           : merge_runs<Word, std::uint64_t>;
  launch_kernel(launch, merge, {std::min<std::int64_t>(runs, kMergeBlocks * limits.multiprocessors), kMergeThreads},
                plan);
}

}  // namespace

void helpers::ragged_sort(Cuda launch, const RaggedSort& job) {
  if (size_of(job.keys.dtype) == 8) sort_rows<std::uint64_t, true>(launch, job);
  else if (job.positions != nullptr) sort_rows<std::uint32_t, true>(launch, job);
  else sort_rows<std::uint32_t, false>(launch, job);
}

}  // namespace ndops::detail
