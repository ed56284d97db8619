// The terms of a scatter_add as its accumulating kernels read them, and the places to which their totals go.
//
// A term is a float for float32 and narrower, a double, or a uint64 for bool and the integers. Its key is a C-order
// position in the output.
#pragma once

#include "ops/engine/cuda/divisor32.cuh"
#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/engine/indices.hpp"

namespace ndops::detail::indexing {

inline constexpr unsigned kNoKey = ~0U;

/// The type of a sum of terms, and the sum of none. For floats that is -0, which alone leaves every number as it is.
template <class T>
using Total = std::conditional_t<Floating<T>, double, std::uint64_t>;
template <class T>
inline constexpr Total<T> kNoTotal = static_cast<Total<T>>(-0.0);

template <class T>
__device__ __forceinline__ bool is_minus_zero(T value) {
  return same_bits<UnsignedOfSize<sizeof(T)>>(value) == same_bits<UnsignedOfSize<sizeof(T)>>(T(-0.0));
}

template <class T>
__device__ __forceinline__ T load_term(const void* data, DType dtype, std::int64_t offset) {
  if constexpr (std::same_as<T, float>) {
    if (dtype == DType::float16) return widen(static_cast<const float16*>(data)[offset]);
    if (dtype == DType::bfloat16) return widen(static_cast<const bfloat16*>(data)[offset]);
  }
  if constexpr (Floating<T>) return static_cast<const T*>(data)[offset];
  else return load_value<std::int64_t>(data, dtype, offset);
}

/// Four terms.
template <class T>
struct Quad {
  unsigned keys[4];
  T values[4];
};

/// The values are dense, as [outer, rows, inner], with a dense index for each row. The output is [outer, extent,
/// inner].
struct Terms {
  /// The block loads the `4 * Count * blockDim.x` terms from `first` on. Each quad has consecutive ones.
  template <class T, int Count>
  __device__ __forceinline__ void load_tile(unsigned first, Quad<T> (&quads)[Count]) const {
    const auto start = [&](int q) { return first + 4 * (q * blockDim.x + threadIdx.x); };
    bool done = false;
    if (is_plain && first + 4 * Count * blockDim.x <= size) {
      done = size_of(indices.dtype()) == 8 ? load_plain<std::int64_t>(start, quads)
                                           : load_plain<std::int32_t>(start, quads);
    }
    if (done) return;
#pragma unroll
    for (int q = 0; q < Count; ++q) quads[q] = load_any<T>(start(q));
  }

  /// Returns false if an index is negative or out of range.
  template <class Index, class T, int Count, class Start>
  __device__ __forceinline__ bool load_plain(Start start, Quad<T> (&quads)[Count]) const {
    bool are_positions = true;
#pragma unroll
    for (int q = 0; q < Count; ++q) {
      Index given[4];
      load_four(given, static_cast<const Index*>(indices.data()) + start(q));
      load_four(quads[q].values, static_cast<const T*>(values) + start(q));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        quads[q].keys[i] = static_cast<unsigned>(given[i]);
        are_positions &= static_cast<std::make_unsigned_t<Index>>(given[i]) < extent;
      }
    }
    return are_positions;
  }

  template <class T>
  __device__ __forceinline__ static void load_four(T (&to)[4], const T* from) {
#pragma unroll
    for (int i = 0; i < 4; i += kPerPack<T>) {
      const Pack<T> pack = load_aligned<kPerPack<T>>(from + i);
#pragma unroll
      for (int k = 0; k < kPerPack<T>; ++k) to[i + k] = pack.at[k];
    }
  }

  template <class T>
  __device__ __forceinline__ Quad<T> load_any(unsigned first) const {
    Quad<T> quad;
    std::int64_t positions[4];
    const auto term = [&](int i) { return static_cast<int>(min(first + i, size - 1)); };
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto [rest, column] = inner.divide(term(i));
      const auto [outer, row] = rows.divide(rest);
      positions[i] = row;
      quad.keys[i] = outer * extent * inner.value() + column;
    }
    if (size_of(dtype) == sizeof(T)) {
#pragma unroll
      for (int i = 0; i < 4; ++i) quad.values[i] = static_cast<const T*>(values)[term(i)];
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) quad.values[i] = load_term<T>(values, dtype, term(i));
    }
    indices.look_up(positions);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const bool is_term = positions[i] >= 0 && first + i < size;
      quad.keys[i] = is_term ? quad.keys[i] + static_cast<unsigned>(positions[i]) * inner.value() : kNoKey;
    }
    return quad;
  }

  unsigned size, extent;
  Divisor32 rows, inner;
  /// Whether the values are an aligned vector of terms, and the indices one of 32 or 64 bits.
  bool is_plain;
  DType dtype;
  const void* values;
  Indices indices;
};

/// Warp aggregation. If runs of equal keys are common among the warp's 128 terms, a segmented scan leaves each run's
/// sum in its last term, and drops the others. These additions round, in an order that the keys fix.
template <class T>
__device__ __forceinline__ void merge_runs(Quad<T>& quad) {
  auto& [keys, values] = quad;
  if (__popc(__ballot_sync(kWholeWarp, keys[1] == keys[2])) < kWarp / 4) return;
  const int lane = lane_id();
  const bool continues = __shfl_up_sync(kWholeWarp, keys[3], 1) == keys[0] && lane > 0;
  const bool is_continued = __shfl_down_sync(kWholeWarp, keys[0], 1) == keys[3] && lane < kWarp - 1;
  T last_run = values[0];
  bool passes_through = continues;
#pragma unroll
  for (int i = 1; i < 4; ++i) {
    last_run = keys[i] == keys[i - 1] ? last_run + values[i] : values[i];
    passes_through &= keys[i] == keys[i - 1];
  }
  const int head = kWarp - 1 - __clz(__ballot_sync(kWholeWarp, !passes_through) & (kWholeWarp >> (kWarp - 1 - lane)));
#pragma unroll
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const T before = __shfl_up_sync(kWholeWarp, last_run, distance);
    if (lane - distance >= head) last_run += before;
  }
  const T carry = __shfl_up_sync(kWholeWarp, last_run, 1);
  if (continues) values[0] += carry;
#pragma unroll
  for (int i = 1; i < 4; ++i) {
    if (keys[i] != keys[i - 1]) continue;
    values[i] += values[i - 1];
    keys[i - 1] = kNoKey;
  }
  if (is_continued) keys[3] = kNoKey;
}

/// The output, by key.
struct Places {
  template <class T>
  __device__ __forceinline__ void add(unsigned key, Total<T> total) const {
    if (key >= size || is_minus_zero(total)) return;
    const std::int64_t offset = offsets(key)[0];
    total += load_term<T>(out, dtype, offset);
    store_value(out, dtype, offset, !Floating<T> && dtype == DType::boolean ? total != 0 : total);
  }

  /// Whether any of `count` places holds -0. The whole block must ask, and this is a barrier.
  template <class T>
  __device__ __forceinline__ bool have_minus_zero(unsigned first, unsigned count) const {
    bool found = false;
    if constexpr (Floating<T>) {
      for (unsigned key = first + threadIdx.x; key < min(first + count, size); key += blockDim.x)
        found |= is_minus_zero(load_term<T>(out, dtype, offsets(key)[0]));
    }
    return __syncthreads_or(found) != 0;
  }

  void* out;
  DType dtype;
  unsigned size;
  DeviceLoop<1> offsets;
};

}  // namespace ndops::detail::indexing
