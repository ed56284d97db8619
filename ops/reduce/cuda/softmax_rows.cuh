#pragma once

#include "ops/common/cuda/indexing.cuh"
#include "ops/common/cuda/pack.cuh"
#include "ops/common/cuda/warp.cuh"
#include "ops/reduce/normalise.hpp"

namespace ndops::reducers {

inline constexpr int kMostRowThreads = 1024, kRowPacksInFlight = 4;

struct SoftmaxRows {
  int length;
  /// How many of a row's packs wait in shared memory.
  int held_packs;
  DeviceLoop<2> starts;
};

template <class Real>
__device__ __forceinline__ OnlineSoftmax<Real> block_total(OnlineSoftmax<Real> own) {
  __shared__ OnlineSoftmax<Real> warps[kWarp], total;
  const auto warp_total = [](OnlineSoftmax<Real> value) {
#pragma unroll
    for (int distance = kWarp / 2; distance > 0; distance /= 2) value = value + shuffle_down(value, distance);
    return value;
  };
  own = warp_total(own);
  if (lane_id() == 0) warps[warp_id()] = own;
  __syncthreads();
  if (warp_id() == 0) {
    if (blockDim.x > kWarp)
      own = warp_total(lane_id() * kWarp < blockDim.x ? warps[lane_id()] : OnlineSoftmax<Real>::none());
    if (lane_id() == 0) total = own;
  }
  __syncthreads();
  return total;
}

// A block for each row. It sums the exponentials as it reads, and keeps what it can in shared memory. Then it writes
// the row backwards, so that the part that did not fit is still in L2. A thread has the same packs both times.
template <class T, bool Logarithm>
__global__ void __launch_bounds__(kMostRowThreads)
    normalise_row(const __grid_constant__ SoftmaxRows plan, T* out, const T* x) {
  using Real = Widened<T>;
  constexpr int kPer = kPerPack<T>;
  const SoftmaxEpilogue<T, Real> normalise{Logarithm};
  const auto [to, from] = plan.starts(blockIdx.x);
  const int thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
  // Packs are aligned in the output. The first threads take the elements before and after them.
  const int head = min(-phase_of<kPer>(out + to) & (kPer - 1), plan.length), packs = (plan.length - head) / kPer;
  out += to + head;
  x += from + head;
  const int edge = thread < head ? thread - head : packs * kPer + thread - head;
  const bool has_edge = edge < plan.length - head;
  const T edge_value = has_edge ? x[edge] : T{};
  auto* held = dynamic_shared<uint4>();

  // The sum so far is exp(top) * (ties + others). Only a logarithm needs the ties with the top counted apart.
  Real top = has_edge ? widen(edge_value) : OnlineSoftmax<Real>::none().top;
  Real ties = Logarithm && has_edge ? 1 : 0, others = !Logarithm && has_edge ? 1 : 0;
  load_in_batches<kRowPacksInFlight>(
      thread, packs, threads, [&](int i) { return load_chunk<kPer>(x + i * kPer); },
      [&](uint4 chunk, int i) {
        if (i < plan.held_packs) held[i] = chunk;
        const auto pack = std::bit_cast<Pack<T>>(chunk);
        const Real old_top = top;
#pragma unroll
        for (const T value : pack.at) top = std::fmax(top, widen(value));
        const Real origin = top == OnlineSoftmax<Real>::none().top ? 0 : top;
        if (Logarithm && top > old_top) others += std::exchange(ties, 0);
        others *= exp_of_negative(old_top - origin);
#pragma unroll
        for (const T value : pack.at) {
          const bool is_tie = Logarithm && widen(value) == top;
          const Real term = exp_of_negative(widen(value) - origin);
          if (is_tie) ties += 1;
          else others += term;
        }
      });
  const OnlineSoftmax<Real> total = block_total(OnlineSoftmax<Real>{top, (ties - 1) + others});
  const Real scale = normalise.scale_for(total, normalise.logarithm);

  if (has_edge) out[edge] = normalise.scaled(edge_value, total.top, scale);
  const int last = thread + (packs - 1 - thread) / threads * threads;
  load_in_batches<kRowPacksInFlight>(
      0, thread < packs ? last + 1 : 0, threads,
      [&](int back) {
        return last - back < plan.held_packs ? held[last - back] : load_chunk<kPer>(x + (last - back) * kPer);
      },
      [&](uint4 chunk, int back) {
        auto pack = std::bit_cast<Pack<T>>(chunk);
#pragma unroll
        for (T& value : pack.at) value = normalise.scaled(value, total.top, scale);
        store_aligned(out + (last - back) * kPer, pack);
      });
}

/// Returns false, having done nothing, unless the lanes are contiguous rows that suit a block each.
template <class T>
bool normalise_rows(Cuda on, const Operand& out, const Operand& x, int axis, bool logarithm) {
  constexpr int kShortestBytes = 256, kLongestBytes = 1 << 20, kFewRows = 1024, kStaticSharedBytes = 1 << 10;
  const LoopAxis<2> lane = axis_of(axis, out.layout, x.layout);
  const Loop<2> starts = loop_around(axis, out.layout, x.layout).merged();
  const std::int64_t bytes = lane.extent * sizeof(T);
  if (lane.strides != Offsets<2>{1, 1} || bytes > kLongestBytes ||
      (bytes < kShortestBytes && starts.size() > kFewRows)) {
    return false;
  }
  const int packs = static_cast<int>(bytes / kPackBytes);
  const int threads = std::clamp<int>(round_up(packs / (2 * kRowPacksInFlight), kWarp), kWarp, kMostRowThreads);
  const int held = std::min(packs, (device_limits().shared_bytes - kStaticSharedBytes) / kPackBytes);
  launch(on, logarithm ? normalise_row<T, true> : normalise_row<T, false>, {starts.size(), threads, held * kPackBytes},
         {static_cast<int>(lane.extent), held, starts}, out.as<T>(), x.as<T>());
  return true;
}

}  // namespace ndops::reducers
