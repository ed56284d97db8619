// A thread's positions in each operand of a fused kernel, and its loads and stores there. Only NVRTC compiles this.
#pragma once

#include "ops/fusion/cuda/plan.cuh"
#include "ops/fusion/cuda/values.cuh"

namespace ndops::detail::fusion {

/// N of T, as the words that memory moves.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Packed {
  __device__ __forceinline__ Values<T, N> unpacked() const { return low_bits<Values<T, N>>(*this); }

  UnsignedOfSize<(sizeof(T) * N < 4 ? sizeof(T) * N : 4)> words[(sizeof(T) * N + 3) / 4];
};

/// Up to N positions of one row of the plan's matrix.
template <int Slots, int N, Form kForm>
class Pack {
 public:
  using Index = std::conditional_t<kForm.is_wide, std::int64_t, int>;

  __device__ __forceinline__ explicit Pack(const Plan<Slots>& plan) : plan_(plan) {}

  /// Moves to a place in the matrix, with one division for each axis but the last.
  __device__ __forceinline__ void seek(Index row, Index column) {
    Index position = row * static_cast<Index>(plan_.columns) + column;
    for (Index& offset : offsets_) offset = 0;
    const auto take = [&](int axis) {
      const auto [outer, steps] = extents()[axis].divide(position);
      advance(axis, steps);
      position = outer;
      return steps;
    };
#pragma unroll
    for (int axis = 0; axis < kForm.rank - 1; ++axis) {
      const Index steps = take(axis);
      if (axis == 0 && kForm.has_jumps()) count_wraps(extents()[0].value() - steps);
    }
    const int last = kForm.rank > kUnrolledAxes ? plan_.rank - 1 : kForm.rank - 1;
#pragma unroll 1
    for (int axis = kForm.rank - 1; axis < last; ++axis) take(axis);
    advance(last, position);
  }

  /// Moves to the block's next tile, where the form has even steps.
  __device__ __forceinline__ void step() {
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) offsets_[slot] += static_cast<Index>(plan_.slots[slot].tile_stride);
  }

  /// Drops the positions past the end of the row, which is that many columns away.
  __device__ __forceinline__ void clip(Index columns) { reach_ = min(columns, Index{plan_.reach}); }

  __device__ __forceinline__ int spacing() const { return kForm.is_striped ? plan_.spacing : 1; }
  __device__ __forceinline__ bool has(int i) const { return i == 0 || i * spacing() < reach_; }
  /// It is so until the first `clip`, and no other member may be used then.
  __device__ __forceinline__ bool is_empty() const { return reach_ == 0; }

  /// The values stay packed, so that the next load need not wait for them.
  template <class T>
  __device__ __forceinline__ Packed<T, N> load(int array) const {
    const int slot = kFirstArraySlot + array;
    const T* data = static_cast<const T*>(plan_.slots[slot].data);
    if (is_one_access(slot, data)) return *reinterpret_cast<const Packed<T, N>*>(data + offsets_[slot]);
    Values<T, N> values{};
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (i > 0 && kForm.access(slot) == Access::same) values.at[i] = values.at[0];
      else if (has(i)) values.at[i] = data[offset(slot, i)];
    }
    return low_bits<Packed<T, N>>(values);
  }

  template <class T>
  __device__ __forceinline__ Values<T, N> scalar(int number) const {
    const ScalarSource& source = plan_.scalars[number];
    return repeated<N>(source.data != nullptr ? *static_cast<const T*>(source.data) : low_bits<T>(source.bits));
  }

  template <class T>
  __device__ __forceinline__ void store(int slot, void* data, const Values<T, N>& values) const {
    T* to = static_cast<T*>(data);
    if (is_one_access(slot, to)) {
      *reinterpret_cast<Packed<T, N>*>(to + offsets_[slot]) = low_bits<Packed<T, N>>(values);
      return;
    }
    // Along a folded row, all of a pack's positions are one element, whose value is the first.
#pragma unroll
    for (int i = 0; i < (kForm.access(slot) == Access::same ? 1 : N); ++i) {
      if (has(i)) to[offset(slot, i)] = values.at[i];
    }
  }

 private:
  __device__ __forceinline__ const auto* extents() const {
    if constexpr (kForm.is_wide) return plan_.extents;
    else return plan_.narrow_extents;
  }

  __device__ __forceinline__ void advance(int axis, Index steps) {
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot)
      offsets_[slot] += steps * static_cast<Index>(plan_.slots[slot].strides[axis]);
  }

  /// `positions` lie between the pack's first and the end of the fastest axis.
  __device__ __forceinline__ void count_wraps(Index positions) {
    int left = min(positions, Index{plan_.period});
#pragma unroll
    for (int i = 1; i < N; ++i) {
      left -= plan_.spacing_in_periods.remainder;
      wraps_[i] = wraps_[i - 1] + plan_.spacing_in_periods.quotient + (left <= 0 ? 1 : 0);
      if (left <= 0) left += plan_.period;
    }
  }

  /// That of the pack's ith element.
  __device__ __forceinline__ Index offset(int slot, int i) const {
    const Slot& own = plan_.slots[slot];
    const Access access = kForm.access(slot);
    return offsets_[slot] + i * (access == Access::adjacent ? 1 : own.pack_stride) +
           (access == Access::jumping ? wraps_[i] * own.jump : 0);
  }

  template <class T>
  __device__ __forceinline__ bool is_one_access(int slot, const T* data) const {
    return kForm.access(slot) == Access::adjacent && reach_ == N &&
           reinterpret_cast<std::uint64_t>(data + offsets_[slot]) % alignof(Packed<T, N>) == 0;
  }

  const Plan<Slots>& plan_;
  /// The columns from its first position to its end.
  int reach_ = 0;
  /// How often the fastest axis has ended before each position.
  int wraps_[N] = {};
  Index offsets_[Slots] = {};
};

}  // namespace ndops::detail::fusion
