// The GPU's elementwise engine: a vectorised map.
//
// A thread takes two packs of a row (map_plan.cuh). It loads them from every input before it computes, and each load is
// as wide as that input's stride and alignment allow.
#pragma once

#include "ops/engine/cuda/map_plan.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/position.hpp"
#include "ops/engine/tuning.hpp"

namespace ndops::detail {
namespace mapping {

/// A whole pack of adjacent elements, or one element that is repeated.
struct PlainPack {
  std::int64_t offset;
  bool runs_on;
};

/// Where the elements of any pack lie in one input.
struct PackPlaces {
  template <int N>
  __device__ __forceinline__ bool is_plain() const {
    return jumps_after == 0 && (stride == 0 || (stride == 1 && span.size() == N));
  }

  std::int64_t offset, stride, jump;
  /// Bit i is set if the input jumps after element i.
  unsigned jumps_after;
  PackSpan span;
};

/// An input in device memory, or without `data` a scalar passed by value.
template <class T>
struct Source {
  static constexpr int kWidest = kPerPack<T>;
  const T* data;
  T scalar;

  static Source of(const Operand& in) { return {in.on_host ? nullptr : in.as<T>(), in.on_host ? *in.as<T>() : T{}}; }

  template <int N>
  __device__ __forceinline__ auto load(const PlainPack& at) const {
    if (at.runs_on) return load_pack_bits<N>(data + at.offset);
    return same_bits<PackBits<N * sizeof(T)>>(splat<N>(data != nullptr ? data[at.offset] : scalar));
  }
  template <int N>
  __device__ __forceinline__ auto load(const PackPlaces& at) const {
    if (at.is_plain<N>()) return load<N>(PlainPack{at.offset, at.stride != 0});
    Pack<T, N> pack{};
    load_each(pack.at, at);
    return same_bits<PackBits<N * sizeof(T)>>(pack);
  }
  template <int N>
  __device__ __forceinline__ void load_each(T (&elements)[N], const PackPlaces& at) const {
    const T* from = data + at.offset;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (at.span.has(i)) elements[i] = *from;
      from += at.stride;
      if ((at.jumps_after >> i & 1) != 0) from += at.jump;
    }
  }
  template <int N>
  __device__ __forceinline__ static Pack<T, N> unpack(const PackBits<N * sizeof(T)>& loaded) {
    return same_bits<Pack<T, N>>(loaded);
  }
};

/// For a source whose loads would otherwise wait for each other.
template <class T>
__device__ __forceinline__ void prefetch(const Source<T>& /*source*/, const PlainPack& /*at*/) {}

/// Rows are not joined for it, so it never jumps.
template <>
struct Source<Position> {
  static constexpr int kWidest = kPackBytes;
  static Source of(const Operand& /*in*/) { return {}; }

  template <int N>
  __device__ __forceinline__ static Offsets<2> load(const PlainPack& at) {
    return {at.offset, at.runs_on ? 1 : 0};
  }
  template <int N>
  __device__ __forceinline__ static Offsets<2> load(const PackPlaces& at) {
    return {at.offset, at.stride};
  }
  template <int N>
  __device__ __forceinline__ static Pack<Position, N> unpack(const Offsets<2>& loaded) {
    Pack<Position, N> pack;
#pragma unroll
    for (int i = 0; i < N; ++i) pack.at[i] = {loaded[0] + i * loaded[1]};
    return pack;
  }
};

/// This thread's row, or -1 if it has none, and the first of its two packs there.
template <int Operands>
__device__ __forceinline__ Divided<std::int64_t> row_and_pack(const Plan<Operands>& plan) {
  if (plan.height == 0) {
    if (thread_in_grid() >= plan.threads) return {-1, 0};
    return plan.width.divide(thread_in_grid());
  }
  const int width = static_cast<int>(plan.width.value());
  auto [down, along] = small_divide(static_cast<int>(threadIdx.x), width);
  if (plan.row_step > 1) {
    const auto [phase, steps] = small_divide(down * plan.row_step, plan.height);
    down = steps + phase;
  }
  const auto [rest, tile_along] = plan.tiles_per_row.divide(blockIdx.x);
  const auto [batch, tile_down] = plan.tiles_across.divide(rest);
  const std::int64_t row = tile_down * plan.height + down;
  return {row < plan.across ? batch * plan.across + row : -1, tile_along * 2 * width + along};
}

/// The base of a functor that takes whole packs, so that it can decide something once for all their elements.
struct PackFunctor {};

template <class Out, int N, class F, class... In>
__device__ __forceinline__ Pack<Out, N> map_pack(const F& f, const Pack<In, N>&... in) {
  if constexpr (std::is_base_of_v<PackFunctor, F>) {
    return f(in...);
  } else {
    Pack<Out, N> result;
#pragma unroll
    for (int i = 0; i < N; ++i) result.at[i] = f(in.at[i]...);
    return result;
  }
}

template <int N, class F, class Out, class... In, std::size_t... I>
__device__ __forceinline__ void map_packs(const Plan<1 + sizeof...(In)>& plan, const F& f, Out* out,
                                          std::index_sequence<I...>, const Source<In>&... in) {
  const auto [row, pack] = row_and_pack(plan);
  if (row < 0) return;
  const auto at = plan.rows(row);
  const std::int64_t extent = plan.row.extent;
  const auto& strides = plan.row.strides;
  out += at[0];
  std::int64_t first = pack * N - (strides[0] == 1 ? misalignment<N>(out) : 0);
  const std::int64_t second = first + plan.width.value() * N;
  const auto load = [&](std::int64_t start) {
    std::int64_t periods = 0;
    unsigned ends = 0;
    if (plan.period_bits != 0) {  // a row's first pack may start up to N elements before it
      const auto [whole, into] = plan.period.divide(start + N * plan.period.value());
      const auto left = static_cast<int>(plan.period.value() - into);
      periods = whole - N;
      ends = left < N ? plan.period_bits << (left - 1) : 0;
    }
    return std::tuple(in.template load<N>(
        PackPlaces{at[I + 1] + start * strides[I + 1] + periods * plan.jumps[I + 1], strides[I + 1], plan.jumps[I + 1],
                   plan.jumps[I + 1] != 0 ? ends : 0, PackSpan::of<N>(start, extent)})...);
  };
  const auto plain_pack = [&](std::size_t k, std::int64_t start) {
    return PlainPack{at[k] + (strides[k] != 0 ? start : 0), strides[k] != 0};
  };
  const auto load_plain = [&](std::int64_t start) {
    return std::tuple(in.template load<N>(plain_pack(I + 1, start))...);
  };
  if (first >= extent) return;

  // Nearly all threads have only plain packs, and the general case would cost them more than their elements do.
  bool has_second = second < extent;
  const bool is_plain = plan.is_plain && first >= 0 && (has_second ? second : first) + N <= extent;
  decltype(load(0)) loaded, later;
  if (is_plain) {
    (prefetch(in, plain_pack(I + 1, first)), ...);
    if (has_second) (prefetch(in, plain_pack(I + 1, second)), ...);
    loaded = load_plain(first);
    if (has_second) later = load_plain(second);
  } else {
    loaded = load(first);
    if (has_second) later = load(second);
  }
  // A loop, so that `f` is compiled for one pack only.
#pragma unroll 1
  for (;; first = second, loaded = later) {
    const Pack<Out, N> result = map_pack<Out>(f, in.template unpack<N>(std::get<I>(loaded))...);
    if (is_plain) store_aligned(out + first, result);
    else store_pack(out + first * strides[0], strides[0], PackSpan::of<N>(first, extent), result);
    if (!std::exchange(has_second, false)) return;
  }
}

template <int N, class F, class Out, class... In>
__global__ void __launch_bounds__(kThreads) map_kernel(const __grid_constant__ Plan<1 + sizeof...(In)> plan,
                                                       const __grid_constant__ F f, Out* out, Source<In>... in) {
  map_packs<N>(plan, f, out, std::index_sequence_for<In...>(), in...);
}

}  // namespace mapping

/// out = f(in...) at each position. The inputs broadcast to `out`.
template <class Out, class... In, class F>
void map(Cuda launch, F f, const Operand& out, const std::same_as<Operand> auto&... in) {
  using namespace mapping;
  constexpr int kPer = std::min({kPerPack<Out>, Source<In>::kWidest...});
  const auto [plan, grid] = plan_map(out, std::array{&in.layout...}, kPer, !(std::same_as<In, Position> || ...));
  launch_kernel(launch, map_kernel<kPer, F, Out, In...>, grid, plan, f, out.as<Out>(), Source<In>::of(in)...);
}

}  // namespace ndops::detail
