// Bitonic top-k (Shanbhag, Pirk and Madden, 2018), with a thread for each row.
//
// A thread holds its best K items in order, in registers. It sorts the row's next K, and takes the lesser of each item
// and the one opposite it. Those are the best K of both, as a bitonic sequence, which one merge puts in order.
#include "ops/engine/cuda/pack.cuh"
#include "ops/sort/cuda/selection.cuh"
#include "ops/sort/cuda/top_k.cuh"

namespace ndops::detail::selecting {
namespace {

constexpr int kBitonicThreads = 128;
/// The elements that a thread loads at a time.
constexpr int kBatch = kMaxKeptByThread;
static_assert(kMaxThreadLength < UINT16_MAX, "a position must fit 16 bits");

/// The steps of a bitonic merge of each `Run` items. If `Mirrored`, the first pairs its window end to end.
template <int Run, bool Mirrored, class T, int K>
__device__ __forceinline__ void bitonic_merge(T (&items)[K]) {
#pragma unroll
  for (int distance = Run / 2; distance > 0; distance /= 2) {
#pragma unroll
    for (int i = 0; i < K; ++i) {
      if ((i & distance) != 0) continue;
      const int other = Mirrored && distance == Run / 2 ? i ^ (Run - 1) : i | distance;
      const T low = items[i], high = items[other];
      items[i] = high < low ? high : low;
      items[other] = high < low ? low : high;
    }
  }
}

template <int Run, class T, int K>
__device__ __forceinline__ void sort_runs(T (&items)[K]) {
  if constexpr (Run > 2) sort_runs<Run / 2>(items);
  bitonic_merge<Run, true>(items);
}

/// The encoded keys from position `first`. Those outside `span` are arbitrary.
template <class T>
__device__ __forceinline__ void load_batch(const Row<unsigned>& row, int first, PackSpan span,
                                           unsigned (&keys)[kBatch]) {
  const std::int64_t stride = row.job.strides[kKeys];
  const T* from = row.template keys<T>() + first * stride;
  if (stride == 1 && span.size() == kBatch) {
#pragma unroll
    for (int j = 0; j < kBatch; j += kPerPack<T>) {
      const Pack<T> pack = load_aligned<kPerPack<T>>(from + j);
#pragma unroll
      for (int e = 0; e < kPerPack<T>; ++e) keys[j + e] = pack.at[e];
    }
  } else {
#pragma unroll
    for (int j = 0; j < kBatch; ++j, from += stride) keys[j] = span.has(j) ? *from : 0;
  }
#pragma unroll
  for (unsigned& key : keys) key = row.job.codec.ordered_key(key);
}

// `Packed` holds a key above its position: 16 bits of each, or 32.
template <class Packed, int K>
__global__ void __launch_bounds__(kBitonicThreads) bitonic_top_k(const __grid_constant__ Selection<unsigned> job) {
  constexpr int kKeyShift = 8 * sizeof(Packed) - 32;
  constexpr Packed kNone = ~Packed{0}, kPositionMask = kNone >> 4 * sizeof(Packed);
  if (thread_in_grid() >= job.rows) return;
  const Row row(job, thread_in_grid());
  const auto switch_width = [&](auto f) {
    if constexpr (sizeof(Packed) == 8) f(std::uint32_t{});
    else if (job.key_width == 2) f(std::uint16_t{});
    else f(std::uint8_t{});
  };
  int first = 0;
  if (job.strides[kKeys] == 1)
    switch_width([&]<class T>(T) { first = -misalignment<kPerPack<T>>(row.template keys<T>()); });

  Packed best[K];
  for (Packed& item : best) item = kNone;
#pragma unroll 1
  for (; first < job.length; first += kBatch) {
    const PackSpan span = PackSpan::of<kBatch>(first, job.length);
    unsigned keys[kBatch];
    switch_width([&]<class T>(T) { load_batch<T>(row, first, span, keys); });
    Packed items[kBatch];
#pragma unroll
    for (int j = 0; j < kBatch; ++j) items[j] = (Packed{keys[j]} << kKeyShift) + static_cast<unsigned>(first + j);
    if (span.size() < kBatch) {
#pragma unroll
      for (int j = 0; j < kBatch; ++j) items[j] = span.has(j) ? items[j] : kNone;
    }
    sort_runs<K>(items);
#pragma unroll
    for (int run = 0; run < kBatch; run += K) {
#pragma unroll
      for (int i = 0; i < K; ++i) best[i] = std::min(best[i], items[run + K - 1 - i]);
      bitonic_merge<K, false>(best);
    }
  }

  // The results leave through shared memory, so that neighbouring threads write neighbouring elements.
  __shared__ Packed results[kBitonicThreads / kWarp][K][kWarp + 1];
#pragma unroll
  for (int i = 0; i < K; ++i) results[warp_id()][i][lane_id()] = best[i];
  const std::int64_t first_row = row.number - lane_id();
  const auto rows = static_cast<int>(std::min<std::int64_t>(job.rows - first_row, kWarp));
  __syncwarp(kWholeWarp >> (kWarp - rows));
  for (int i = 0; i < job.kept; ++i) {
    const auto [lane, place] =
        job.strides[kSortedValues] == 1 ? small_divide(i * rows + lane_id(), job.kept) : Divided<int>{lane_id(), i};
    const Packed item = results[warp_id()][place][lane];
    Row(job, first_row + lane)
        .put_key(place, static_cast<unsigned>((item & ~kPositionMask) >> kKeyShift),
                 static_cast<int>(item & kPositionMask));
  }
}

template <class Packed>
auto kernel_for(int kept) {
  return kept <= 4 ? bitonic_top_k<Packed, 4> : kept <= 8 ? bitonic_top_k<Packed, 8> : bitonic_top_k<Packed, 16>;
}

}  // namespace

void top_k_in_threads(Cuda launch, const SortJob& job) {
  const Selection<unsigned> selection(job);
  const int kept = selection.kept;
  launch_kernel(launch, selection.key_width == 4 ? kernel_for<std::uint64_t>(kept) : kernel_for<std::uint32_t>(kept),
                {ceil_div(selection.rows, kBitonicThreads), kBitonicThreads}, selection);
}

}  // namespace ndops::detail::selecting
