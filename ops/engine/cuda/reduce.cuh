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
  static constexpr bool kWantsPositions = false;

  __device__ __forceinline__ State start() const { return this->identity(); }
  __device__ __forceinline__ void add(State& total, State value, int) const { total = this->combine(total, value); }
  __device__ __forceinline__ static State finish(State total, std::int64_t, std::int64_t) { return total; }
};

enum class Loads : std::uint8_t { elements, packs, covering_packs };

/// Such a reducer takes a whole pack of bytes, in any order, and zeros add nothing to it.
template <class Reducer>
concept TakesPacks = requires(Reducer reducer) { reducer.lift.of_pack(uint4{}); };

/// One part's share of a short slice, from the aligned packs that cover it. The first and the last reach into its
/// neighbours, whose bytes are shifted out, so that no edge has to be loaded element by element.
template <TakesPacks Reducer, class T>
__device__ __forceinline__ auto reduce_covering_packs(const Reducer& reducer, const T* in, int length, int part,
                                                      int parts) {
  auto partial = reducer.start();
  load_in_batches<kMinPacks + 1>(
      part * kPackBytes - misalignment<kPackBytes>(in), length, parts * kPackBytes,
      [&](int i) { return *reinterpret_cast<const uint4*>(in + i); },
      [&](uint4 bits, int i) {
        auto bytes = std::bit_cast<unsigned __int128>(bits);
        if (i < 0) bytes >>= 8 * -i;
        else if (i + kPackBytes > length) bytes <<= 8 * (i + kPackBytes - length);
        partial = reducer.combine(partial, reducer.lift.of_pack(std::bit_cast<uint4>(bytes)));
      });
  return partial;
}

/// One part's share of a dense slice: its aligned packs, and the elements before and after those.
template <class Reducer, class T>
__device__ __forceinline__ auto reduce_packs(const Reducer& reducer, const T* in, int length, int part, int parts) {
  constexpr int kPer = kPerPack<T>, kEdgeBatch = std::min(kPer, 8);
  const int head = min(-misalignment<kPer>(in) & (kPer - 1), length);
  const int tail = length - (length - head) % kPer;
  auto partial = reducer.start();
  const auto add = [&](T value, int i) { reducer.add(partial, value, i); };
  // Unless their order matters, the first elements wait with the last, by when their neighbours have cached them.
  if constexpr (Reducer::kWantsPositions)
    load_in_batches<kEdgeBatch>(part, head, parts, [&](int i) { return in[i]; }, add);
  load_in_batches<4>(
      head + part * kPer, tail, parts * kPer, [&](int i) { return load_and_prefetch(in + i); },
      [&](uint4 bits, int i) {
        const auto pack = same_bits<Pack<T>>(bits);
        if constexpr (TakesPacks<Reducer>) {
          partial = reducer.combine(partial, reducer.lift.of_pack(bits));
        } else if constexpr (requires { reducer.add_pack(partial, pack, i); }) {
          reducer.add_pack(partial, pack, i);
        } else {
#pragma unroll
          for (int e = 0; e < kPer; ++e) add(pack.at[e], i + e);
        }
      });
  const int waiting = Reducer::kWantsPositions ? 0 : head;
  const auto wrapped = [&](int i) { return !Reducer::kWantsPositions && i >= length ? i - length : i; };
  load_in_batches<kEdgeBatch>(
      tail + part, length + waiting, parts, [&](int i) { return in[wrapped(i)]; },
      [&](T value, int i) { add(value, wrapped(i)); });
  return partial;
}

/// One part's share of a slice of any stride, with `Batch` loads in flight.
template <int Batch, class Reducer, class T>
__device__ __forceinline__ auto reduce_elements(const Reducer& reducer, const T* in, std::int64_t stride, int length,
                                                int part, int parts) {
  auto partial = reducer.start();
  const T* next = in + part * stride;
  const std::int64_t step = parts * stride;
  load_in_batches<Batch>(
      part, length, parts, [&](int) { return *std::exchange(next, next + step); },
      [&](T value, int i) { reducer.add(partial, value, i); });
  return partial;
}

/// One part's share of the `length` elements from `offset` on.
template <Loads Kind, class Reducer, class T>
__device__ __forceinline__ auto reduce_part(const Reducer& reducer, const SharedSlices& plan, const T* in,
                                            std::int64_t offset, int length, int part) {
  in += offset;
  if constexpr (Kind == Loads::elements) {
    constexpr int kBatch = sizeof(T) < 4 ? 16 : sizeof(T) <= 8 ? 8 : 4;
    return reduce_elements<kBatch>(reducer, in, plan.slice.stride, length, part, plan.parts);
  } else if constexpr (Kind == Loads::packs) {
    return reduce_packs(reducer, in, length, part, plan.parts);
  } else {
    if (offset >= plan.first_covered && offset < plan.end_covered)
      return reduce_covering_packs(reducer, in, length, part, plan.parts);
    return reduce_elements<8>(reducer, in, 1, length, part, plan.parts);
  }
}

/// A reducer that reads a second array by the numbers of its values has `from`, since each piece numbers its own from
/// 0.
template <class Reducer>
__device__ __forceinline__ Reducer for_piece(const Reducer& reducer, std::int64_t first) {
  if constexpr (requires { reducer.from(first); }) return reducer.from(first);
  else return reducer;
}

// Tree reduction of a slice, or of one piece of a long one.
// 1. Each thread reduces its part serially. Parts interleave, so that loads coalesce.
// 2. A binary tree joins the parts: through shared memory, and by shuffles once they are in one warp.
// 3. The first part stores the result, or a State for the next pass.
// Each kind of load has its own kernel, so that the registers that one needs do not lower the occupancy of another.
template <Loads Kind, class Reducer>
__global__ void __launch_bounds__(kThreads)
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
    state = reducer.finish(
        reduce_part<Kind>(for_piece(reducer, first), plan, in, at[kInput] + first * plan.slice.stride, length, part),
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
  using T = typename Reducer::Value;
  const Pass pass = plan_pass(loops, sizeof(T));
  auto* kernel = tree_reduce<Loads::elements, Reducer>;
  if constexpr (Element<T>) {
    if (pass.plan.packed) kernel = tree_reduce<Loads::packs, Reducer>;
  }
  if constexpr (TakesPacks<Reducer>) {
    if (pass.plan.first_covered < pass.plan.end_covered) kernel = tree_reduce<Loads::covering_packs, Reducer>;
  }
  auto* states = pass.plan.partial ? launch->scratch<typename Reducer::State>(pass.states) : nullptr;
  launch_kernel(launch, kernel, pass.plan.grid(), pass.plan, reducer, pass.plan.partial ? states : out, in);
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
