// A walk over an output in aligned packs, for ops that work out where each element comes from. Working that out is what
// bounds them, so they index in 32 bits, and larger arrays go another way.
#pragma once

#include "ops/engine/cuda/divisor32.cuh"
#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/tuning.hpp"

namespace ndops::detail::walking {

/// An output of contiguous runs that are `pitch` apart. Packs are numbered through the runs.
struct OutputRuns {
  template <class T>
  OutputRuns(const T* out, std::int64_t runs, std::int64_t run_length, std::int64_t run_pitch) : pitch(run_pitch) {
    if (runs == 1 || pitch == run_length) run_length *= std::exchange(runs, 1);
    const bool are_alike = runs == 1 || pitch % kPerPack<T> == 0;
    length = static_cast<int>(run_length);
    packs_per_run = are_alike ? packs_covering(out, length) : ceil_div(length + kPerPack<T> - 1, kPerPack<T>);
    packs = static_cast<int>(packs_per_run.value() * runs);
  }

  std::int64_t pitch;
  int length, packs;
  Divisor32 packs_per_run;
};

template <class T>
struct OutputPack {
  __device__ __forceinline__ OutputPack(T* out, const OutputRuns& runs, int number) {
    const auto [run, pack] = runs.packs_per_run.divide(number);
    out += run * runs.pitch;
    const int first = pack * kPerPack<T> - misalignment<kPerPack<T>>(out);
    to = out + first;
    span = {max(-first, 0), min(runs.length - first, kPerPack<T>)};
    position = run * runs.length + min(max(first, 0), runs.length - 1);
  }

  T* to;
  PackSpan span;
  /// The C-order position of its first element.
  int position;
};

/// The block writes the packs from `first` up to `end`. `reader_at(position)` gives what reads the elements from there
/// on: `adjacent()` is their address if a pack of them is adjacent, and otherwise null; `next()` is each in turn.
template <class T, class ReaderAt>
__device__ __forceinline__ void write_packs(T* out, const OutputRuns& runs, int first, int end, ReaderAt reader_at) {
  constexpr int kPer = kPerPack<T>;
#pragma unroll 1
  for (first += static_cast<int>(threadIdx.x); first < end; first += kPacksPerBlock) {
    uint4 loaded[kPacksInFlight];
    T* to[kPacksInFlight] = {};
#pragma unroll
    for (int u = 0; u < kPacksInFlight; ++u) {
      if (first + u * kThreads >= end) break;
      const OutputPack<T> pack(out, runs, first + u * kThreads);
      auto reader = reader_at(pack.position);
      if (pack.span.size() < kPer) {
#pragma unroll 1
        for (int i = pack.span.begin; i < pack.span.end; ++i) pack.to[i] = reader.next();
        continue;
      }
      to[u] = pack.to;
      if (const T* from = reader.adjacent()) {
        loaded[u] = load_pack_bits<kPer>(from);
        continue;
      }
      Pack<T> elements;
#pragma unroll
      for (T& element : elements.at) element = reader.next();
      loaded[u] = same_bits<uint4>(elements);
    }
#pragma unroll
    for (int u = 0; u < kPacksInFlight; ++u) {
      if (to[u] != nullptr) *reinterpret_cast<uint4*>(to[u]) = loaded[u];
    }
  }
}

}  // namespace ndops::detail::walking
