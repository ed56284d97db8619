// Several elements in one memory access.
#pragma once

#include <cstring>
#include <tuple>

#include "ops/engine/cuda/launch.cuh"

namespace ndops::detail {

inline constexpr int kPackBytes = 16;
template <class T>
inline constexpr int kPerPack = kPackBytes / sizeof(T);

template <class T, int N = kPerPack<T>>
struct alignas(sizeof(T) * N) Pack {
  T at[N];
};

/// How many elements `pointer` is past the start of an aligned pack of N.
template <int N, class T>
__host__ __device__ __forceinline__ int misalignment(const T* pointer) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(pointer) / sizeof(T) % N);
}

/// The unsigned type in which `Bytes` move at once. Without it the compiler may move a pack element by element.
template <int Bytes>
using PackBits =
    std::tuple_element_t<ceil_log2(Bytes), std::tuple<std::uint8_t, std::uint16_t, unsigned, uint2, uint4>>;

template <class To, class From>
__device__ __forceinline__ To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

template <int N, class T>
__device__ __forceinline__ Pack<T, N> load_aligned(const T* from) {
  const auto bits = *reinterpret_cast<const PackBits<N * sizeof(T)>*>(from);
  return same_bits<Pack<T, N>>(bits);
}

template <class T, int N>
__device__ __forceinline__ void store_aligned(T* to, const Pack<T, N>& pack) {
  *reinterpret_cast<PackBits<N * sizeof(T)>*>(to) = same_bits<PackBits<N * sizeof(T)>>(pack);
}

/// N adjacent elements at any alignment. As raw bits they take fewer registers, until they are needed.
template <int N, class T>
__device__ __forceinline__ PackBits<N * sizeof(T)> load_pack_bits(const T* from) {
  using Loaded = PackBits<N * sizeof(T)>;
  if (misalignment<N>(from) == 0) return *reinterpret_cast<const Loaded*>(from);
  if constexpr (sizeof(T) < 4 && sizeof(Loaded) >= 8) {  // read the aligned words that hold them, and shift
    constexpr int kWords = sizeof(Loaded) / 4;
    const int skipped = static_cast<int>(reinterpret_cast<std::uintptr_t>(from) % 4);
    const auto* start = reinterpret_cast<const unsigned*>(reinterpret_cast<const char*>(from) - skipped);
    unsigned words[kWords + 1];
#pragma unroll
    for (int i = 0; i <= kWords; ++i) words[i] = i < kWords || skipped > 0 ? start[i] : 0;
    Pack<unsigned, kWords> shifted;
#pragma unroll
    for (int i = 0; i < kWords; ++i) shifted.at[i] = __funnelshift_r(words[i], words[i + 1], 8 * skipped);
    return same_bits<Loaded>(shifted);
  } else {
    Pack<T, N> pack;
#pragma unroll
    for (int i = 0; i < N; ++i) pack.at[i] = from[i];
    return same_bits<Loaded>(pack);
  }
}

/// The elements of a pack that lie within their array.
struct PackSpan {
  int begin, end;

  /// For the pack of N that starts at position `first`, which may be negative, of `size` elements.
  template <int N>
  __device__ __forceinline__ static PackSpan of(std::int64_t first, std::int64_t size) {
    return {first < 0 ? static_cast<int>(-first) : 0, size - first < N ? static_cast<int>(size - first) : N};
  }
  __device__ __forceinline__ bool has(int i) const { return i >= begin && i < end; }
  __device__ __forceinline__ int size() const { return end - begin; }
};

template <int N, class T>
__device__ __forceinline__ PackBits<N * sizeof(T)> load_pack_bits(const T* from, std::int64_t stride, PackSpan span) {
  if (stride == 1 && span.size() == N) return load_pack_bits<N>(from);
  Pack<T, N> pack{};
#pragma unroll
  for (int i = 0; i < N; ++i, from += stride) {
    if (span.has(i)) pack.at[i] = *from;
  }
  return same_bits<PackBits<N * sizeof(T)>>(pack);
}

template <int N, class T>
__device__ __forceinline__ Pack<T, N> load_pack(const T* from, std::int64_t stride, PackSpan span) {
  return same_bits<Pack<T, N>>(load_pack_bits<N>(from, stride, span));
}

/// With a stride of 1, `to` must be aligned.
template <class T, int N>
__device__ __forceinline__ void store_pack(T* to, std::int64_t stride, PackSpan span, const Pack<T, N>& pack) {
  if (stride == 1 && span.size() == N) return store_aligned(to, pack);
#pragma unroll
  for (int i = 0; i < N; ++i, to += stride) {
    if (span.has(i)) *to = pack.at[i];
  }
}

template <int N, class T>
__device__ __forceinline__ Pack<T, N> splat(T value) {
  Pack<T, N> pack;
#pragma unroll
  for (T& element : pack.at) element = value;
  return pack;
}

/// Calls `use(load(i), i)` for i from `first` up to `end` by `step`, with `Batch` loads in flight. The last batch is
/// apart even if it is whole, so that lanes with one load more or less wait for memory together.
template <int Batch, class Load, class Use>
__device__ __forceinline__ void load_in_batches(int first, int end, int step, Load load, Use use) {
  decltype(load(0)) regs[Batch];
#pragma unroll 1
  for (; first + Batch * step < end; first += Batch * step) {
#pragma unroll
    for (int u = 0; u < Batch; ++u) regs[u] = load(first + u * step);
#pragma unroll
    for (int u = 0; u < Batch; ++u) use(regs[u], first + u * step);
  }
  if (first >= end) return;
#pragma unroll
  for (int u = 0; u < Batch; ++u) {
    if (first + u * step < end) regs[u] = load(first + u * step);
  }
#pragma unroll
  for (int u = 0; u < Batch; ++u) {
    if (first + u * step < end) use(regs[u], first + u * step);
  }
}

/// How many aligned packs cover `size` adjacent elements.
template <class T>
std::int64_t packs_covering(const T* first, std::int64_t size) {
  return ceil_div(size + misalignment<kPerPack<T>>(first), kPerPack<T>);
}

}  // namespace ndops::detail
