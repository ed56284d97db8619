// top_k with many blocks for each row: candidates.cu finds the candidates, and a sample sort puts them in order.
//
// The sort's blocks do not communicate. All draw the same sample of a row's candidates, and each takes two neighbouring
// splitters from it. It then reads all the candidates, from L2, sorts the slice between its splitters, and writes that
// after as many as it counted below. Where that would be too much reading, the library's own sort takes the candidates.
#include "ops/sort/cuda/candidates.cuh"
#include "ops/sort/cuda/partial_sort.cuh"
#include "ops/sort/cuda/top_k.cuh"

namespace ndops::detail::selecting {
namespace {

constexpr int kGridThreads = 1024, kDrawsForSplitters = 4;

template <class Item>
struct Slice {
  Item low, high;
};

/// The items that a block is to sort. The slices are nearly even, and the last ends at `high`.
template <class Item>
__device__ __forceinline__ Slice<Item> own_slice(const Item* list, int count, Item high, int slice, int slices) {
  constexpr int kSample = kDrawsForSplitters * kGridThreads, kTolerance = 6;
  Slice<Item> result{0, high};
  if (slices == 1) return result;
  Item own[kDrawsForSplitters];
#pragma unroll
  for (int i = 0; i < kDrawsForSplitters; ++i)
    own[i] = list[drawn_position(0, i * kGridThreads + static_cast<int>(threadIdx.x), count)];
  const auto source = [&](auto visit) {
#pragma unroll
    for (const Item item : own) visit(item);
  };
#pragma unroll 1
  for (int end = max(slice, 1); end <= min(slice + 1, slices - 1); ++end) {
    const int fewest = max(end * kSample / slices, 1);
    const Item splitter = radix_select(source, Range<Item>{0, high, 0, kSample}, fewest, fewest + kTolerance);
    if (end == slice) result.low = splitter + 1;
    else result.high = splitter;
  }
  return result;
}

// A slice that is too long for shared memory is cut by radix select, and sorted in pieces.
template <class Word>
__global__ void __launch_bounds__(kGridThreads)
    sort_slices(const __grid_constant__ Selection<Word> job, const Candidates<Word> candidates, int slices,
                int capacity) {
  __shared__ int found;
  const Row row(job, blockIdx.x / slices);
  const Item<Word>* list = candidates.list(row.number);
  const int listed = candidates.count(row.number);
  const auto source = [&](auto visit) {
    load_in_batches<64 / sizeof(Item<Word>)>(
        static_cast<int>(threadIdx.x), listed, kGridThreads, [&](int i) { return list[i]; },
        [&](Item<Word> item, int) { visit(item); });
  };
  const Slice slice =
      own_slice(list, listed, candidates.tallies[row.number].high, static_cast<int>(blockIdx.x % slices), slices);

  for (Slice piece = slice; piece.low <= piece.high; __syncthreads()) {
    if (threadIdx.x == 0) found = 0;
    __syncthreads();
    int below = 0;
    source([&](Item<Word> item) {
      below += item < piece.low ? 1 : 0;
      if (item < piece.low || item > piece.high) return;
      if (const int place = atomicAdd(&found, 1); place < capacity) after_bins<Item<Word>>()[place] = item;
    });
    const int before = block_exclusive_sum(below).total, count = found;
    if (before >= job.kept) return;
    if (count > capacity) {
      piece.high = radix_select(source, Range<Item<Word>>{piece.low, piece.high, before, count}, before + capacity / 4,
                                before + capacity / 2);
      continue;
    }
    if (count > 0) partial_sort(row, count, capacity, piece.high, min(count, job.kept - before), before);
    if (before + count >= job.kept) return;
    piece = {piece.high + 1, slice.high};
  }
}

template <class Word>
__global__ void __launch_bounds__(kGridThreads)
    pad_lists(const __grid_constant__ Selection<Word> job, const Candidates<Word> candidates, Divisor capacity) {
  const auto [row, place] = capacity.divide(thread_in_grid());
  if (row < job.rows && place >= candidates.count(row)) candidates.list(row)[place] = job.last_item();
}

template <class Word>
__global__ void __launch_bounds__(kGridThreads)
    put_results(const __grid_constant__ Selection<Word> job, const Candidates<Word> candidates, Divisor kept) {
  const auto [row, place] = kept.divide(thread_in_grid());
  if (row < job.rows) Row(job, row).put_item(static_cast<int>(place), candidates.list(row)[place]);
}

/// Sorts the lists where they lie. Items of 128 bits take a stable sort by each half.
template <class Word>
void sort_lists(Cuda launch, const Selection<Word>& job, const Candidates<Word>& candidates) {
  constexpr int kHalves = sizeof(Item<Word>) / 8;
  const std::int64_t capacity = candidates.capacity;
  launch_kernel(launch, pad_lists<Word>, {ceil_div(job.rows * capacity, kGridThreads), kGridThreads}, job, candidates,
                capacity);
  const ShapeInfo layout({job.rows, capacity}, {capacity * kHalves, kHalves});
  const Operand low{{DType::uint64, layout}, candidates.lists}, high = low.view(layout, 1);
  const auto sort_by = [&](const Operand& keys, const Operand* values) {
    const ScratchScope scope(*launch);
    helpers::sort(launch, {keys, 1, false, &keys, values, values});
  };
  sort_by(low, kHalves == 2 ? &high : nullptr);
  if (kHalves == 2) sort_by(high, &low);
  launch_kernel(launch, put_results<Word>, {ceil_div(job.rows * job.kept, kGridThreads), kGridThreads}, job, candidates,
                job.kept);
}

template <class Word>
void select_rows(Cuda launch, const Selection<Word>& job) {
  const Candidates<Word> candidates = find_candidates(launch, job);
  // Slices vary in length, and the bucket sort needs room for each twice.
  const int room = most_shared_items<Word>(kGridThreads), needed = ceil_div(candidates.usual_count, room / 3);
  if (needed > kMaxSlices) return sort_lists(launch, job, candidates);
  const auto idle = static_cast<int>(device_limits().multiprocessors / job.rows);
  const int slices = std::max({needed, std::min(idle, job.kept / kMinKeptPerSlice), 1});
  const int capacity = std::clamp(4 * candidates.usual_count / slices, kGridThreads, room);
  launch_kernel(launch, sort_slices<Word>,
                {job.rows * slices, kGridThreads, shared_bytes_for<Word>(kGridThreads, capacity)}, job, candidates,
                slices, capacity);
}

}  // namespace

void top_k_in_grid(Cuda launch, const SortJob& job) {
  switch_word(job.keys.dtype, [&]<class Word>(Word) { select_rows(launch, Selection<Word>(job)); });
}

}  // namespace ndops::detail::selecting
