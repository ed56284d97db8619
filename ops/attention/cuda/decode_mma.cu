// Flash-Decoding of 16-bit floats on tensor cores, with no shared memory on the way. A warp takes 16 keys at a time,
// for 8 rows.
//
// 1. Each lane loads 16 bytes at a time of two keys and two values, straight into the fragments of mma.m16n8k16. That
//    permutes the columns, which a product allows if the queries' are permuted alike.
// 2. The keys multiply the queries, which leaves each lane the scores of two keys for two rows.
// 3. The transposed values multiply the weights, which leaves each lane some sums of the same two rows.
#include <algorithm>

#include "ops/attention/cuda/decoding.cuh"
#include "ops/attention/cuda/paths.hpp"
#include "ops/engine/cuda/mma.cuh"
#include "ops/engine/cuda/warp.cuh"

namespace ndops::detail::attending {
namespace {

/// Four lanes cover a chunk of a row.
constexpr int kPer = 8, kChunk = 4 * kPer, kMaxChunks = 4;

#if __CUDA_ARCH__ >= 800
constexpr int kWarpKeys = 16, kWarps = kDecodeThreads / kWarp;

/// Of an 8 x 8 matrix, of which each lane has two neighbours.
__device__ __forceinline__ unsigned transposed(unsigned pair) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
  return pair;
}

/// Combines a value of each of the eight lanes that have the same rows.
template <class Combine>
__device__ __forceinline__ float over_keys(float value, Combine combine) {
#pragma unroll
  for (int apart = 4; apart < kWarp; apart *= 2) value = combine(value, __shfl_xor_sync(kWholeWarp, value, apart));
  return value;
}

/// This lane's part of each chunk of a row, with zeros past `width`.
template <int Chunks, class T>
__device__ __forceinline__ void load_chunks(Fragment (&chunks)[Chunks], const T* row, int width) {
#pragma unroll
  for (int c = 0; c < Chunks; ++c) {
    const int column = c * kChunk + lane_id() % 4 * kPer;
    chunks[c] = column < width ? same_bits<Fragment>(load_aligned<kPer>(row + column)) : Fragment{};
  }
}
#endif

template <class T, int Chunks>
__global__ void __launch_bounds__(kDecodeThreads)
    decode_on_tensor_cores([[maybe_unused]] const __grid_constant__ Decoding<T> plan) {
#if __CUDA_ARCH__ >= 800
  const Problem<T>& job = plan.job;
  const DecodedShare<T, kMmaRows> share(plan);
  const int quad = lane_id() / 4, first_row = lane_id() % 4 * 2;
  const int width = static_cast<int>(job.width), value_width = static_cast<int>(job.value_width);
  const typename DecodedShare<T, kMmaRows>::Row rows[] = {share.row(first_row), share.row(first_row + 1)};
  const std::int64_t end = min(job.keys, share.first_key() + plan.part_keys);
  Fragment q[Chunks];
  load_chunks(q, share.row(quad).q, width);

  // Of four scores or sums, the odd ones are the second row's.
  float tops[] = {hidden<float>(), hidden<float>()}, totals[2] = {}, sums[2 * Chunks][4] = {};
#pragma unroll 1
  for (std::int64_t first = share.first_key() + warp_id() * kWarpKeys; first < end; first += kWarps * kWarpKeys) {
    float biases[4], scores[4] = {};
#pragma unroll
    for (int n = 0; n < 4; ++n) {
      const std::int64_t key = first + n / 2 * 8 + quad;
      biases[n] = key < rows[n % 2].end ? job.bias_at(rows[n % 2].mask + key * job.mask.column) : hidden<float>();
    }
    Fragment keys[2][Chunks], values[2][Chunks];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const std::int64_t key = first + half * 8 + quad;
      const bool is_own = biases[2 * half] != hidden<float>() || biases[2 * half + 1] != hidden<float>();
      const bool is_seen = (__ballot_sync(kWholeWarp, is_own) >> 4 * quad & 0xF) != 0;
      load_chunks(keys[half], rows[0].head.k + key * job.k.row, is_seen ? width : 0);
      load_chunks(values[half], rows[0].head.v + key * job.v.row, is_seen ? value_width : 0);
    }
#pragma unroll
    for (int n = 0; n < 2 * Chunks; ++n) {
      const int c = n / 2, word = n % 2 * 2;
      multiply_add<T>(scores,
                      {keys[0][c].at[word], keys[1][c].at[word], keys[0][c].at[word + 1], keys[1][c].at[word + 1]},
                      q[c].at[word], q[c].at[word + 1]);
    }

    Pack<T, 2> weights[2];
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const float own[] = {score_of(scores[r] * job.scale, biases[r]),
                           score_of(scores[2 + r] * job.scale, biases[2 + r])};
      const float top = fmaxf(tops[r], over_keys(fmaxf(own[0], own[1]), [](float a, float b) { return fmaxf(a, b); }));
      const float factor = std::exp(tops[r] - origin_for(top));
      tops[r] = top;
      totals[r] *= factor;
#pragma unroll
      for (int n = 0; n < 4 * Chunks; ++n) sums[n / 2][n % 2 * 2 + r] *= factor;
#pragma unroll
      for (int half = 0; half < 2; ++half)
        totals[r] += widen(weights[half].at[r] = convert<T>(std::exp(own[half] - origin_for(top))));
    }
    const unsigned early = transposed(same_bits<unsigned>(weights[0])),
                   late = transposed(same_bits<unsigned>(weights[1]));
#pragma unroll
    for (int n = 0; n < 2 * Chunks; ++n) {
      const auto word = [&](int half, int i) { return transposed(values[half][n / 2].at[n % 2 * 2 + i]); };
      multiply_add<T>(sums[n], {word(0, 0), word(0, 1), word(1, 0), word(1, 1)}, early, late);
    }
  }

  constexpr int kPitch = Chunks * kChunk;
  __shared__ float all_tops[kMmaRows][kWarps], all_totals[kMmaRows][kWarps], all_sums[kMmaRows][kWarps * kPitch];
#pragma unroll
  for (int r = 0; r < 2; ++r) {
#pragma unroll
    for (int n = 0; n < 4 * Chunks; ++n) {
      const int column = n / 4 * kChunk + quad / 2 * kPer + n % 4 * 2 + quad % 2;
      all_sums[first_row + r][warp_id() * kPitch + column] = sums[n / 2][n % 2 * 2 + r];
    }
    const float total = over_keys(totals[r], std::plus());
    if (quad > 0) continue;
    all_tops[first_row + r][warp_id()] = tops[r];
    all_totals[first_row + r][warp_id()] = total;
  }
  share.finish(all_tops, all_totals, all_sums, kWarps, kPitch);
#endif
}

bool has_aligned_rows(const Operand& array) {
  const std::int64_t width = array.shape()[3];
  bool suits =
      width > 0 && width <= kMaxChunks * kChunk && width % kPer == 0 && misalignment<kPer>(array.as<float16>()) == 0;
  for (int axis = 0; axis < 3; ++axis) suits &= array.shape()[axis] == 1 || array.layout.stride(axis) % kPer == 0;
  return suits;
}

}  // namespace

bool suits_mma(const AttentionJob& job) {
  return size_of(job.q.dtype) == 2 && device_limits().has_mma && has_aligned_rows(job.out) && has_aligned_rows(job.q) &&
         has_aligned_rows(job.k) && has_aligned_rows(job.v);
}

template <class T>
void decode_by_mma(Cuda launch, const Decoding<T>& plan, std::int64_t blocks) {
  const bool is_narrow = std::max(plan.job.width, plan.job.value_width) <= kMaxChunks / 2 * kChunk;
  launch_kernel(launch, is_narrow ? decode_on_tensor_cores<T, kMaxChunks / 2> : decode_on_tensor_cores<T, kMaxChunks>,
                {blocks, kDecodeThreads}, plan);
}

template void decode_by_mma(Cuda launch, const Decoding<float16>& plan, std::int64_t blocks);
template void decode_by_mma(Cuda launch, const Decoding<bfloat16>& plan, std::int64_t blocks);

}  // namespace ndops::detail::attending
