// The GPU's reduction engine: a two-level tree reduction, or a serial one for many short slices. The order of its
// operations depends on the layout alone, so results are repeatable.
#pragma once

#include "ops/engine/copy.hpp"
#include "ops/engine/cuda/ptx.cuh"
#include "ops/engine/cuda/reduce_plan.cuh"
#include "ops/engine/staging.hpp"

namespace ndops::detail {
namespace reducing {

/// The reducer whose values are another's States.
template <class Reducer>
struct Merging : Reducer {
  using State = typename Reducer::State;
  using Value = State;
  using Partial = State;

  __device__ __forceinline__ State start() const { return this->identity(); }
  __device__ __forceinline__ void add(State& total, State value, int) const { total = this->combine(total, value); }
  __device__ __forceinline__ static State finish(State total, std::int64_t, std::int64_t) { return total; }
};

/// Such a reducer takes a whole pack of bytes, in any order, and zeros add nothing to it.
template <class Reducer>
concept TakesPacks = requires(Reducer reducer) { reducer.lift.of_pack(uint4{}); };

/// One part's share of a short slice, from the aligned packs that cover it. The first and the last reach into its
/// neighbours, whose elements are dropped, so that no edge has to be loaded element by element.
template <class Reducer, class T>
__device__ __forceinline__ auto reduce_covering_packs(const Reducer& reducer, const T* in, int length, int part,
                                                      int parts) {
  constexpr int kPer = kPerPack<T>;
  auto partial = reducer.start();
  load_in_batches<kMinPacks + 1>(
      part * kPer - misalignment<kPer>(in), length, parts * kPer,
      [&](int i) { return *reinterpret_cast<const uint4*>(in + i); },
      [&](uint4 bits, int i) {
        if constexpr (TakesPacks<Reducer>) {
          auto bytes = std::bit_cast<unsigned __int128>(bits);
          if (i < 0) bytes >>= 8 * -i;
          else if (i + kPer > length) bytes <<= 8 * (i + kPer - length);
          partial = reducer.combine(partial, reducer.lift.of_pack(std::bit_cast<uint4>(bytes)));
        } else {
          const unsigned inside = ~0U << max(-i, 0) & ~(~0U << min(length - i, kPer));
          const auto pack = same_bits<Pack<T>>(bits);
#pragma unroll
          for (int e = 0; e < kPer; ++e) {
            if ((inside >> e & 1) != 0) reducer.add(partial, pack.at[e], i + e);
          }
        }
      });
  return partial;
}

/// One part's share of the `length` elements from `offset` on.
template <class Reducer, class T>
__device__ __forceinline__ auto reduce_part(const Reducer& reducer, const SharedSlices& plan, const T* in,
                                            std::int64_t offset, int length, int part) {
  in += offset;
  if constexpr (Element<T> && sizeof(T) <= 2) {
    const bool has_edges = TakesPacks<Reducer> || length % kPerPack<T> != 0;
    if (has_edges && offset >= plan.first_covered && offset < plan.end_covered)
      return reduce_covering_packs(reducer, in, length, part, plan.parts);
  }
  auto partial = reducer.start();
  const auto add = [&](T value, int i) { reducer.add(partial, value, i); };
  if constexpr (Element<T>) {
    if (plan.packed) {  // the elements before the first aligned pack, the packs, and those after
      constexpr int kPer = kPerPack<T>;
      const int head = min(-misalignment<kPer>(in) & (kPer - 1), length);
      const int tail = length - (length - head) % kPer;
      const auto element = [&](int i) { return in[i]; };
      constexpr int kEdgeBatch = std::min(kPer, 8);
      load_in_batches<kEdgeBatch>(part, head, plan.parts, element, add);
      load_in_batches<4>(
          head + part * kPer, tail, plan.parts * kPer,
          [&](int i) { return std::bit_cast<Pack<T>>(load_and_prefetch(in + i)); },
          [&](const Pack<T>& pack, int i) {
            if constexpr (TakesPacks<Reducer>) {
              partial = reducer.combine(partial, reducer.lift.of_pack(std::bit_cast<uint4>(pack)));
            } else {
#pragma unroll
              for (int e = 0; e < kPer; ++e) add(pack.at[e], i + e);
            }
          });
      load_in_batches<kEdgeBatch>(tail + part, length, plan.parts, element, add);
      return partial;
    }
  }
  constexpr int kBatch = sizeof(T) < 4 ? 16 : sizeof(T) <= 8 ? 8 : 4;
  const T* next = in + part * plan.slice.stride;
  const std::int64_t step = plan.parts * plan.slice.stride;
  load_in_batches<kBatch>(part, length, plan.parts, [&](int) { return *std::exchange(next, next + step); }, add);
  return partial;
}

// Tree reduction of a slice, or of one piece of a long one.
// 1. Each thread reduces its part serially. Parts interleave, so that loads coalesce.
// 2. A binary tree joins the parts: through shared memory, and by shuffles once they are in one warp.
// 3. The first part stores the result, or a State for the next pass.
// Packs of bytes need few registers, so the rarer strided path is kept from lowering their occupancy.
template <class Reducer>
__global__ void __launch_bounds__(kThreads, TakesPacks<Reducer> ? 3 : 0)
    tree_reduce(const __grid_constant__ SharedSlices plan, const Reducer reducer, void* out,
                const typename Reducer::Value* __restrict__ in) {
  using State = typename Reducer::State;
  __shared__ State states[kThreads];
  const int thread = static_cast<int>(threadIdx.x);
  const auto [row, column] = small_divide(thread, plan.columns);
  const auto [group, part] = small_divide(row, plan.parts);
  const auto [piece, block] = plan.blocks_per_piece.divide(blockIdx.x);
  const std::int64_t slice = (block * plan.groups + group) * plan.columns + column;
  const bool live = group < plan.groups && slice < plan.slices;

  State state = reducer.identity();
  std::int64_t place = 0;
  if (live) {
    const Offsets<3> at = plan.starts(slice);
    const std::int64_t first = piece * plan.piece_length;
    const int length = static_cast<int>(std::min(plan.piece_length, plan.slice.length - first));
    place = at[kOutput] + piece * plan.piece_stride;
    state = reducer.finish(reduce_part(reducer, plan, in, at[kInput] + first * plan.slice.stride, length, part),
                           at[kPosition] + first * plan.slice.index_stride, plan.slice.index_stride);
  }
  for (int half = plan.parts / 2; half > 0; half /= 2) {
    if (plan.columns == 1 && half < kWarp) {
      state = reducer.combine(state, shuffle_down(state, half));
      continue;
    }
    if (part >= half && part < 2 * half) states[thread] = state;
    __syncthreads();
    if (live && part < half) state = reducer.combine(state, states[thread + half * plan.columns]);
  }
  if (!live || part != 0) return;
  if (plan.partial) static_cast<State*>(out)[place] = state;
  else reducer.store(out, place, state);
}

// Serial reduction of whole slices. A slice of a few bytes is too little for a thread to have in flight, so each thread
// takes several, side by side.
template <class Reducer>
__global__ void __launch_bounds__(kThreads)
    serial_reduce(const __grid_constant__ ShortSlices plan, const Reducer reducer, void* out,
                  const typename Reducer::Value* __restrict__ in) {
  const TileGrid::Place place = plan.grid.place(blockIdx.x);
  const auto [row, column] = small_divide(static_cast<int>(threadIdx.x), plan.columns);
  if (column >= place.extents[0] || row >= min(plan.step, place.extents[1])) return;
  const int left = plan.looped == 0 ? place.extents[0] - column : place.extents[1] - row;
  const Offsets<2> batch = plan.batches(place.batch);
  const auto first = [&](int k) {
    return batch[k] + (place.index[0] * plan.grid.tile[0] + column) * plan.strides[0][k] +
           (place.index[1] * plan.grid.tile[1] + row) * plan.strides[1][k];
  };
  const auto step = [&](int k) { return plan.step * plan.strides[plan.looped][k]; };
  const int slices = small_quotient(left + plan.step - 1, plan.step);

  // Slices past the edge repeat the first, which spares the loop its tests.
  const typename Reducer::Value* next[kSlicesPerThread];
  typename Reducer::Partial partials[kSlicesPerThread];
#pragma unroll
  for (int u = 0; u < kSlicesPerThread; ++u) {
    next[u] = in + first(kInput) + (u < slices ? u * step(kInput) : 0);
    partials[u] = reducer.start();
  }
#pragma unroll 2
  for (int i = 0; i < static_cast<int>(plan.slice.length); ++i) {
#pragma unroll
    for (int u = 0; u < kSlicesPerThread; ++u) {
      reducer.add(partials[u], *std::exchange(next[u], next[u] + plan.slice.stride), i);
    }
  }
#pragma unroll
  for (int u = 0; u < kSlicesPerThread; ++u) {
    if (u < slices)
      reducer.store(out, first(kOutput) + u * step(kOutput), reducer.finish(partials[u], 0, plan.slice.index_stride));
  }
}

template <class Reducer, class Merger>
void run_passes(Cuda launch, const ReductionLoops& loops, const Reducer& reducer, const Merger& merger, void* out,
                const typename Reducer::Value* in) {
  const Pass pass = plan_pass(loops, sizeof(*in));
  auto* states = pass.plan.partial ? launch->scratch<typename Reducer::State>(pass.states) : nullptr;
  launch_kernel(launch, tree_reduce<Reducer>, pass.plan.grid(), pass.plan, reducer, pass.plan.partial ? states : out,
                in);
  if (pass.plan.partial) run_passes(launch, pass.rest, merger, merger, out, states);
}

}  // namespace reducing

template <class Reducer>
void reduce(Cuda launch, const Reduction& job, const Reducer& reducer) {
  using namespace reducing;
  using T = typename Reducer::Value;
  const ReductionLoops loops = loops_of(job, Reducer::kWantsPositions);
  if (const std::optional<ArrayInfo> wanted = staging_output(job, loops)) {
    const Staged results(launch, job.out, wanted);
    reduce(launch, {results.operand(), job.in, job.axes}, reducer);
    return results.store();
  }
  if (!has_many_short_slices(loops, sizeof(T))) {
    return run_passes(launch, loops, reducer, Merging<typename Reducer::Merger>{reducer}, job.out.data, job.in.as<T>());
  }
  const ShortSlices plan = plan_short_slices(loops);
  launch_kernel(launch, serial_reduce<Reducer>, {plan.blocks, kThreads}, plan, reducer, job.out.data, job.in.as<T>());
}

}  // namespace ndops::detail
