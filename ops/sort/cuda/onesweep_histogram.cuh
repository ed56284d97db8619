// Onesweep's first read of the keys. A block takes a chunk of a row, counts every digit, and finds the range.
#pragma once

#include "ops/engine/cuda/indexing.cuh"
#include "ops/sort/cuda/onesweep_survey.cuh"

namespace ndops::detail::sorting::onesweep {

template <class Word, class Count>
struct Histogram {
  RowSort job;
  KeyCodec<Word> codec;
  Divisor chunks;
  int chunk_length;
  /// As for Onesweep::count.
  const unsigned* only_if;
  int most_passes;
  Scheduler scheduler;
  Survey* survey;
  /// [rows, digits of a key, kDigits].
  Count* totals;
  /// The passes' statuses, of which each block clears `status_share` packs.
  uint4* statuses;
  std::int64_t status_packs;
  int status_share;
};

template <class Word>
__device__ __forceinline__ Survey survey_of_warp(Word low, Word high) {
  return {warp_max(high), ~std::uint64_t{static_cast<Word>(~warp_max<Word>(~low))}, 1};
}

/// Whether a warp's sample of the first row calls for too many passes. Every block finds the same.
template <class Word, class Count>
__device__ __forceinline__ bool gives_up(const Histogram<Word, Count>& plan) {
  Word key;
  switch_key_bytes<Word>(plan.job.keys.width, [&]<class T>(T) {
    key = plan.codec.encode(plan.job.keys.template row<T>(0)[plan.job.length / kWarp * lane_id()]);
  });
  const Survey sample = survey_of_warp(key, key);
  if (plan.scheduler(sample).passes <= plan.most_passes) return false;
  if (thread_in_grid() == 0) *plan.survey = sample;
  return true;
}

/// Adds the block's range to the survey.
template <class Word>
__device__ __forceinline__ void add_range(Survey* survey, Word low, Word high) {
  constexpr int kWarps = kHistogramThreads / kWarp;
  __shared__ Word inverted_lows[kWarps], highs[kWarps];
  low = warp_max<Word>(~low);
  high = warp_max(high);
  if (lane_id() == 0) {
    inverted_lows[warp_id()] = low;
    highs[warp_id()] = high;
  }
  __syncthreads();
  if (warp_id() > 0) return;
  const Survey own = survey_of_warp<Word>(~inverted_lows[lane_id() % kWarps], highs[lane_id() % kWarps]);
  if (lane_id() == 0) {
    atomicMax(&survey->highest, own.highest);
    atomicMax(&survey->inverted_lowest, own.inverted_lowest);
  }
}

template <class Word, class Count>
__global__ void __launch_bounds__(kHistogramThreads)
    onesweep_histogram(const __grid_constant__ Histogram<Word, Count> plan) {
  constexpr int kBatch = 8;
  __shared__ unsigned counters[sizeof(Word) * kDigits];
  if (plan.only_if != nullptr && *plan.only_if == 0) return;
  const RowSort& job = plan.job;
  const int counted = job.keys.width * kDigits;
  for (int i = threadIdx.x; i < counted; i += kHistogramThreads) counters[i] = 0;
  if (__syncthreads_or(plan.most_passes < job.keys.width && warp_id() == 0 && gives_up(plan))) return;
  if (thread_in_grid() == 0) plan.survey->out_of_order = 1;
  const std::int64_t first_pack = std::int64_t{plan.status_share} * blockIdx.x;
  for (int i = threadIdx.x; i < plan.status_share && first_pack + i < plan.status_packs; i += kHistogramThreads) {
    plan.statuses[first_pack + i] = {};
  }

  const auto [row, chunk] = plan.chunks.divide(blockIdx.x);
  const std::int64_t start = chunk * plan.chunk_length;
  const auto length = static_cast<int>(std::min<std::int64_t>(job.length - start, plan.chunk_length));
  Word low = ~Word{0}, high = 0;
  switch_key_bytes<Word>(job.keys.width, [&, row = row]<class T>(T) {
    const T* keys = job.keys.row<T>(row) + start;
    for (int first = threadIdx.x; first < length; first += kBatch * kHistogramThreads) {
      T regs[kBatch];
#pragma unroll
      for (int u = 0; u < kBatch; ++u)
        regs[u] = first + u * kHistogramThreads < length ? keys[first + u * kHistogramThreads] : 0;
#pragma unroll
      for (int u = 0; u < kBatch; ++u) {
        if (first + u * kHistogramThreads >= length) break;
        const Word key = job.sorted_values ? plan.codec.ordered_key(regs[u]) : plan.codec.encode(regs[u]);
        low = std::min(low, key);
        high = std::max(high, key);
#pragma unroll
        for (int d = 0; d < int{sizeof(T)}; ++d) {
          atomicAdd(counters + d * kDigits + (key >> (sizeof(Word) - sizeof(T) + d) * kDigitBits) % kDigits, 1U);
        }
      }
    }
  });
  if (plan.scheduler.heeds_range()) add_range(plan.survey, low, high);
  __syncthreads();
  for (int i = threadIdx.x; i < counted; i += kHistogramThreads) {
    if (counters[i] != 0) atomicAdd(plan.totals + row * counted + i, Count{counters[i]});
  }
}

}  // namespace ndops::detail::sorting::onesweep
