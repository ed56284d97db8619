// The GPU's elementwise engine.
//
// The planner's innermost loop is a row, cut into packs that are aligned in the output. A thread loads its packs from
// every input before it computes any, and each load is as wide as that input's stride and alignment allow.
#pragma once

#include "ops/common/cuda/indexing.cuh"
#include "ops/common/cuda/pack.cuh"

namespace ndops {
namespace mapping {

inline constexpr int kThreads = 256;
inline constexpr int kPacksPerThread = 2;

template <int Operands>
struct Plan {
  LoopAxis<Operands> row;
  Divisor packs_per_row;
  std::int64_t packs;
  DeviceLoop<Operands> rows;
};

/// An input in device memory, or without `data` a scalar passed by value.
template <class T>
struct Source {
  const T* data;
  T scalar;

  explicit Source(const Operand& in)
      : data(in.on_host ? nullptr : in.as<T>()), scalar(in.on_host ? *in.as<T>() : T{}) {}

  template <int N>
  __device__ __forceinline__ Pack<T, N> load(std::int64_t row, std::int64_t first, std::int64_t stride,
                                             PackSpan span) const {
    if (stride == 0) return splat<N>(data != nullptr ? data[row] : scalar);
    return load_pack<N>(data + row + first * stride, stride, span);
  }
};

/// Loads pack number `id`, recurses to load this thread's later ones, and computes on the way back.
template <int N, int Left, class F, class Out, class... In, std::size_t... I>
__device__ __forceinline__ void map_packs(std::int64_t id, const Plan<1 + sizeof...(In)>& plan, const F& f, Out* out,
                                          std::index_sequence<I...> indices, const Source<In>&... in) {
  if (id >= plan.packs) return;
  const auto [row, pack] = plan.packs_per_row.divide(id);
  const auto at = plan.rows(row);
  const auto& strides = plan.row.strides;
  const std::int64_t first = pack * N - (strides[0] == 1 ? phase_of<N>(out + at[0]) : 0);
  const PackSpan span = PackSpan::of<N>(first, plan.row.extent);
  Out* to = out + at[0] + first * strides[0];
  [&](const Pack<In, N>&... loaded) {
    if constexpr (Left > 1) map_packs<N, Left - 1>(id + kThreads, plan, f, out, indices, in...);
    Pack<Out, N> result;
#pragma unroll
    for (int i = 0; i < N; ++i) result.at[i] = f(loaded.at[i]...);
    store_pack(to, strides[0], span, result);
  }(in.template load<N>(at[I + 1], first, strides[I + 1], span)...);
}

template <int N, class F, class Out, class... In>
__global__ void __launch_bounds__(kThreads)
    map_kernel(const __grid_constant__ Plan<1 + sizeof...(In)> plan, F f, Out* out, Source<In>... in) {
  const std::int64_t id = static_cast<std::int64_t>(blockIdx.x) * kThreads * kPacksPerThread + threadIdx.x;
  map_packs<N, kPacksPerThread>(id, plan, f, out, std::index_sequence_for<In...>(), in...);
}

template <int Operands>
Plan<Operands> make_plan(Loop<Operands> rows, const Operand& out, int per_pack) {
  const LoopAxis<Operands> row = rows.take(0);
  const bool aligned = reinterpret_cast<std::uintptr_t>(out.data) % (per_pack * size_of(out.dtype)) == 0 &&
                       std::ranges::all_of(rows, [&](const auto& axis) { return axis.strides[0] % per_pack == 0; });
  const std::int64_t packs_per_row =
      ceil_div(row.extent + (aligned || row.strides[0] != 1 ? 0 : per_pack - 1), per_pack);
  return {row, packs_per_row, packs_per_row * rows.size(), rows};
}

}  // namespace mapping

/// out = f(in...) at each position. The inputs broadcast to `out`.
template <class Out, class... In, class F>
void map(Cuda on, F f, const Operand& out, const std::same_as<Operand> auto&... in) {
  using namespace mapping;
  constexpr int kPer = std::min({kPerPack<Out>, kPerPack<In>...});
  const auto plan = make_plan(loop_over(out.layout, in.layout...).in_memory_order(0), out, kPer);
  launch(on, map_kernel<kPer, F, Out, In...>, {ceil_div(plan.packs, kThreads * kPacksPerThread), kThreads}, plan, f,
         out.as<Out>(), Source<In>(in)...);
}

}  // namespace ndops
