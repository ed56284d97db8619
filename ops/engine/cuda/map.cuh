// The GPU's elementwise engine: a vectorised map.
//
// The planner's innermost loop is a row, cut into packs that are aligned in the output. A thread takes one from each
// half of a row. It loads them from every input before it computes, and each load is as wide as that input's stride and
// alignment allow.
#pragma once

#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/position.hpp"
#include "ops/engine/tuning.hpp"

namespace ndops::detail {
namespace mapping {

template <int Operands>
struct Plan {
  LoopAxis<Operands> row;
  Divisor threads_per_row;
  std::int64_t threads;
  DeviceLoop<Operands> rows;
};

/// An input in device memory, or without `data` a scalar passed by value.
template <class T>
struct Source {
  static constexpr int kWidest = kPerPack<T>;
  const T* data;
  T scalar;

  explicit Source(const Operand& in)
      : data(in.on_host ? nullptr : in.as<T>()), scalar(in.on_host ? *in.as<T>() : T{}) {}

  template <int N>
  __device__ __forceinline__ auto load(std::int64_t offset, std::int64_t stride, PackSpan span) const {
    if (stride == 0) return same_bits<PackBits<N * sizeof(T)>>(splat<N>(data != nullptr ? data[offset] : scalar));
    return load_pack_bits<N>(data + offset, stride, span);
  }
  template <int N>
  __device__ __forceinline__ static T element(const PackBits<N * sizeof(T)>& loaded, int i) {
    return same_bits<Pack<T, N>>(loaded).at[i];
  }
};

template <>
struct Source<Position> {
  static constexpr int kWidest = kPackBytes;
  explicit Source(const Operand& /*in*/) {}

  template <int N>
  __device__ __forceinline__ static Offsets<2> load(std::int64_t offset, std::int64_t stride, PackSpan /*span*/) {
    return {offset, stride};
  }
  template <int N>
  __device__ __forceinline__ static Position element(const Offsets<2>& loaded, int i) {
    return {loaded[0] + i * loaded[1]};
  }
};

template <int N, class F, class Out, class... In, std::size_t... I>
__device__ __forceinline__ void map_packs(const Plan<1 + sizeof...(In)>& plan, const F& f, Out* out,
                                          std::index_sequence<I...>, const Source<In>&... in) {
  const auto [row, pack] = plan.threads_per_row.divide(thread_in_grid());
  const auto at = plan.rows(row);
  const std::int64_t extent = plan.row.extent;
  const auto& strides = plan.row.strides;
  out += at[0];
  std::int64_t first = pack * N - (strides[0] == 1 ? misalignment<N>(out) : 0);
  const std::int64_t second = first + plan.threads_per_row.value() * N;
  const auto load = [&](std::int64_t start) {
    return std::tuple(
        in.template load<N>(at[I + 1] + start * strides[I + 1], strides[I + 1], PackSpan::of<N>(start, extent))...);
  };
  if (first >= extent) return;
  auto loaded = load(first), later = loaded;
  if (second < extent) later = load(second);
  // A loop, so that `f` is compiled for one pack only.
#pragma unroll 1
  for (;; first = second, loaded = later) {
    Pack<Out, N> result;
#pragma unroll
    for (int i = 0; i < N; ++i) result.at[i] = f(Source<In>::template element<N>(std::get<I>(loaded), i)...);
    store_pack(out + first * strides[0], strides[0], PackSpan::of<N>(first, extent), result);
    if (first == second || second >= extent) return;
  }
}

template <int N, class F, class Out, class... In>
__global__ void __launch_bounds__(kThreads)
    map_kernel(const __grid_constant__ Plan<1 + sizeof...(In)> plan, F f, Out* out, Source<In>... in) {
  if (thread_in_grid() < plan.threads) map_packs<N>(plan, f, out, std::index_sequence_for<In...>(), in...);
}

template <int Operands>
Plan<Operands> make_plan(Loop<Operands> rows, const Operand& out, int per_pack) {
  const LoopAxis<Operands> row = rows.take(0);
  const bool aligned = reinterpret_cast<std::uintptr_t>(out.data) % (per_pack * size_of(out.dtype)) == 0 &&
                       std::ranges::all_of(rows, [&](const auto& axis) { return axis.strides[0] % per_pack == 0; });
  const std::int64_t packs_per_row =
      ceil_div(row.extent + (aligned || row.strides[0] != 1 ? 0 : per_pack - 1), per_pack);
  // The halves of a long row meet on a cache line.
  const std::int64_t threads_per_row = round_up(ceil_div(packs_per_row, 2), packs_per_row > kThreads ? 8 : 1);
  return {row, threads_per_row, threads_per_row * rows.size(), rows};
}

}  // namespace mapping

/// out = f(in...) at each position. The inputs broadcast to `out`.
template <class Out, class... In, class F>
void map(Cuda launch, F f, const Operand& out, const std::same_as<Operand> auto&... in) {
  using namespace mapping;
  constexpr int kPer = std::min({kPerPack<Out>, Source<In>::kWidest...});
  const auto plan = make_plan(loop_over(out.layout, in.layout...).in_memory_order(0), out, kPer);
  launch_kernel(launch, map_kernel<kPer, F, Out, In...>, {ceil_div(plan.threads, kThreads), kThreads}, plan, f,
                out.as<Out>(), Source<In>(in)...);
}

}  // namespace ndops::detail
