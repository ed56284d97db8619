// The GPU's reduction engine. The order of its operations depends on the layout alone, so results are repeatable.
#pragma once

#include "ops/common/cuda/ptx.cuh"
#include "ops/common/cuda/reduce_plan.cuh"
#include "ops/copy/helpers.hpp"

namespace ndops {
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

/// One segment's share of the `length` elements at `in`.
template <class Reducer, class T>
__device__ __forceinline__ auto reduce_segment(const Reducer& reducer, const SharedLanes& plan, const T* in, int length,
                                               int segment) {
  auto partial = reducer.start();
  const auto add = [&](T value, int i) { reducer.add(partial, value, i); };
  if constexpr (Element<T>) {
    if (plan.packed) {  // the elements before the first aligned pack, the packs, and those after
      constexpr int kPer = kPerPack<T>;
      const int head = min(-phase_of<kPer>(in) & (kPer - 1), length);
      const int tail = length - (length - head) % kPer;
      const auto element = [&](int i) { return in[i]; };
      constexpr int kEdgeBatch = std::min(kPer, 8);
      load_in_batches<kEdgeBatch>(segment, head, plan.segments, element, add);
      load_in_batches<4>(
          head + segment * kPer, tail, plan.segments * kPer,
          [&](int i) { return std::bit_cast<Pack<T>>(load_and_prefetch(in + i)); },
          [&](const Pack<T>& pack, int i) {
#pragma unroll
            for (int e = 0; e < kPer; ++e) add(pack.at[e], i + e);
          });
      load_in_batches<kEdgeBatch>(tail + segment, length, plan.segments, element, add);
      return partial;
    }
  }
  constexpr int kBatch = sizeof(T) < 4 ? 16 : sizeof(T) <= 8 ? 8 : 4;
  const T* next = in + segment * plan.lane.stride;
  const std::int64_t step = plan.segments * plan.lane.stride;
  load_in_batches<kBatch>(segment, length, plan.segments, [&](int) { return *std::exchange(next, next + step); }, add);
  return partial;
}

// Each thread reduces its segment of a lane's piece, and a tree joins the segments: by shuffles once they are in one
// warp, else through shared memory.
template <class Reducer>
__global__ void __launch_bounds__(kThreads)
    reduce_shared_lanes(const __grid_constant__ SharedLanes plan, const Reducer reducer, void* out,
                        const typename Reducer::Value* __restrict__ in) {
  using State = typename Reducer::State;
  __shared__ State states[kThreads];
  const int thread = static_cast<int>(threadIdx.x);
  const auto [row, column] = small_divide(thread, plan.columns);
  const auto [group, segment] = small_divide(row, plan.segments);
  const auto [piece, block] = plan.blocks_per_piece.divide(blockIdx.x);
  const std::int64_t lane = (block * plan.groups + group) * plan.columns + column;
  const bool live = group < plan.groups && lane < plan.lanes;

  State state = reducer.identity();
  std::int64_t place = 0;
  if (live) {
    const Offsets<3> at = plan.starts(lane);
    const std::int64_t first = piece * plan.piece_length;
    const int length = static_cast<int>(std::min(plan.piece_length, plan.lane.length - first));
    place = at[kOutput] + piece * plan.piece_stride;
    state = reducer.finish(reduce_segment(reducer, plan, in + at[kInput] + first * plan.lane.stride, length, segment),
                           at[kPosition] + first * plan.lane.pace, plan.lane.pace);
  }
  for (int half = plan.segments / 2; half > 0; half /= 2) {
    if (plan.columns == 1 && half < kWarp) {
      state = reducer.combine(state, shuffle_down(state, half));
      continue;
    }
    if (segment >= half && segment < 2 * half) states[thread] = state;
    __syncthreads();
    if (live && segment < half) state = reducer.combine(state, states[thread + half * plan.columns]);
  }
  if (!live || segment != 0) return;
  if (plan.partial) static_cast<State*>(out)[place] = state;
  else reducer.store(out, place, state);
}

// A lane of a few bytes is too little for a thread to have in flight, so each takes several, side by side.
template <class Reducer>
__global__ void __launch_bounds__(kThreads)
    reduce_short_lanes(const __grid_constant__ ShortLanes plan, const Reducer reducer, void* out,
                       const typename Reducer::Value* __restrict__ in) {
  const BoxGrid::Place place = plan.grid.place(blockIdx.x);
  const auto [row, column] = small_divide(static_cast<int>(threadIdx.x), plan.columns);
  if (column >= place.extents[0] || row >= min(plan.step, place.extents[1])) return;
  const int left = plan.walked == 0 ? place.extents[0] - column : place.extents[1] - row;
  const Offsets<2> batch = plan.batches(place.batch);
  const auto first = [&](int k) {
    return batch[k] + (place.index[0] * plan.grid.box[0] + column) * plan.strides[0][k] +
           (place.index[1] * plan.grid.box[1] + row) * plan.strides[1][k];
  };
  const auto step = [&](int k) { return plan.step * plan.strides[plan.walked][k]; };
  const int lanes = small_quotient(left + plan.step - 1, plan.step);

  // Lanes past the edge repeat the first, which spares the loop its tests.
  const typename Reducer::Value* next[kLanesPerThread];
  typename Reducer::Partial partials[kLanesPerThread];
#pragma unroll
  for (int u = 0; u < kLanesPerThread; ++u) {
    next[u] = in + first(kInput) + (u < lanes ? u * step(kInput) : 0);
    partials[u] = reducer.start();
  }
#pragma unroll 2
  for (int i = 0; i < static_cast<int>(plan.lane.length); ++i) {
#pragma unroll
    for (int u = 0; u < kLanesPerThread; ++u) {
      reducer.add(partials[u], *std::exchange(next[u], next[u] + plan.lane.stride), i);
    }
  }
#pragma unroll
  for (int u = 0; u < kLanesPerThread; ++u) {
    if (u < lanes)
      reducer.store(out, first(kOutput) + u * step(kOutput), reducer.finish(partials[u], 0, plan.lane.pace));
  }
}

template <class Reducer, class Merger>
void run_passes(Cuda on, const ReductionLoops& loops, const Reducer& reducer, const Merger& merger, void* out,
                const typename Reducer::Value* in) {
  const Pass pass = plan_pass(loops, sizeof(*in));
  auto* states = pass.plan.partial ? on->scratch<typename Reducer::State>(pass.states) : nullptr;
  launch(on, reduce_shared_lanes<Reducer>, pass.plan.grid(), pass.plan, reducer, pass.plan.partial ? states : out, in);
  if (pass.plan.partial) run_passes(on, pass.rest, merger, merger, out, states);
}

}  // namespace reducing

template <class Reducer>
void reduce(Cuda on, const Reduction& job, const Reducer& reducer) {
  using namespace reducing;
  using T = typename Reducer::Value;
  const ReductionLoops loops = loops_of(job, Reducer::kWantsPositions);
  if (const Operand landing = landing_place(on, job, loops); landing.data != job.out.data) {
    reduce(on, {landing, job.in, job.axes}, reducer);
    return helpers::copy(on, job.out, landing);
  }
  if (!has_many_short_lanes(loops, sizeof(T))) {
    return run_passes(on, loops, reducer, Merging<typename Reducer::Merger>{reducer}, job.out.data, job.in.as<T>());
  }
  const ShortLanes plan = plan_short_lanes(loops);
  launch(on, reduce_short_lanes<Reducer>, {plan.blocks, kThreads}, plan, reducer, job.out.data, job.in.as<T>());
}

}  // namespace ndops
