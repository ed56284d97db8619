// Online softmax (Milakov and Gimelshein, 2018), with a block for each row.
//
// 1. Each thread reads its packs once, keeping a running maximum and a rescaled sum of exponentials. As much of the row
//    as fits waits in shared memory.
// 2. The block merges the threads' sums.
// 3. Each thread writes the same packs, backwards, so that the part that did not fit is still in L2.
#pragma once

#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/normalize/softmax.hpp"
#include "ops/normalize/tuning.hpp"

namespace ndops::detail::normalizing {

struct SoftmaxRows {
  int length;
  /// How many of a row's packs wait in shared memory.
  int cached_packs;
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

template <class T, bool Logarithm>
__global__ void __launch_bounds__(kMaxRowThreads)
    softmax_row(const __grid_constant__ SoftmaxRows plan, T* out, const T* x) {
  using Real = Widened<T>;
  constexpr int kPer = kPerPack<T>;
  const SoftmaxEpilogue<T, Real> epilogue{Logarithm};
  const auto [to, from] = plan.starts(blockIdx.x);
  const int thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
  // Packs are aligned in the output. The first threads take the elements before and after them.
  const int head = min(-misalignment<kPer>(out + to) & (kPer - 1), plan.length), packs = (plan.length - head) / kPer;
  out += to + head;
  x += from + head;
  const int edge = thread < head ? thread - head : packs * kPer + thread - head;
  const bool has_edge = edge < plan.length - head;
  const T edge_value = has_edge ? x[edge] : T{};
  auto* cached = dynamic_shared<uint4>();

  // The sum so far is exp(top) * (ties + others). Only a logarithm needs the ties with the top counted apart.
  Real top = OnlineSoftmax<Real>::none().top, ties = 0, others = 0;
  load_in_batches<kRowPacksInFlight>(
      thread, packs, threads, [&](int i) { return load_pack_bits<kPer>(x + i * kPer); },
      [&](uint4 bits, int i) {
        if (i < plan.cached_packs) cached[i] = bits;
        const auto pack = std::bit_cast<Pack<T>>(bits);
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
  const OnlineSoftmax<Real> own{top, (ties - 1) + others};
  const OnlineSoftmax<Real> total = block_total(has_edge ? own + OnlineSoftmax<Real>{widen(edge_value), 0} : own);
  const Real scale = epilogue.scale_for(total, epilogue.logarithm);

  if (has_edge) out[edge] = epilogue.scaled(edge_value, total.top, scale);
  const int last = thread + (packs - 1 - thread) / threads * threads;
  load_in_batches<kRowPacksInFlight>(
      0, thread < packs ? last + 1 : 0, threads,
      [&](int back) {
        return last - back < plan.cached_packs ? cached[last - back] : load_pack_bits<kPer>(x + (last - back) * kPer);
      },
      [&](uint4 bits, int back) {
        auto pack = std::bit_cast<Pack<T>>(bits);
#pragma unroll
        for (T& value : pack.at) value = epilogue.scaled(value, total.top, scale);
        store_aligned(out + (last - back) * kPer, pack);
      });
}

/// Returns false, having done nothing, unless the rows are contiguous and suit a block each.
template <class T>
bool softmax_by_rows(Cuda launch, const Operand& out, const Operand& x, int axis, bool logarithm) {
  constexpr int kStaticSharedBytes = 1 << 10;
  const LoopAxis<2> row = axis_of(axis, out.layout, x.layout);
  const Loop<2> starts = loop_around(axis, out.layout, x.layout).merged();
  const std::int64_t bytes = row.extent * sizeof(T);
  if (row.strides != Offsets<2>{1, 1} || bytes > kMaxRowBytes ||
      (row.extent <= kMaxTiledLength && starts.size() > kFewRows)) {
    return false;
  }
  const int packs = static_cast<int>(bytes / kPackBytes);
  const int per_thread = packs <= kMaxOneBatchPacks ? kRowPacksInFlight : 2 * kRowPacksInFlight;
  const int threads = std::clamp<int>(round_up(ceil_div(packs, per_thread), kWarp), kWarp, kMaxRowThreads);
  const int cached = std::min(packs, (device_limits().shared_bytes - kStaticSharedBytes) / kPackBytes);
  launch_kernel(launch, logarithm ? softmax_row<T, true> : softmax_row<T, false>,
                {starts.size(), threads, cached * kPackBytes}, {static_cast<int>(row.extent), cached, starts},
                out.as<T>(), x.as<T>());
  return true;
}

}  // namespace ndops::detail::normalizing
