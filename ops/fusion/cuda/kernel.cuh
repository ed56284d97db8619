// The fixed part of every fused kernel: a vectorised map, and a tree reduction of what it folds. plan.cuh says how the
// positions are shared, and source.cpp writes the rest. Only NVRTC compiles this.
//
//   1. A thread finds its pack's place in every operand, with one division for each axis.
//   2. It loads the inputs, in one access each where they are adjacent and aligned, and runs the program.
//   3. It stores the outputs that are not folded, and adds the others to totals of its own.
//   4. After its last step, the threads that share a TAD combine their totals in shared memory, in a fixed order.
#pragma once

#include "ops/fusion/cuda/plan.cuh"
#include "ops/fusion/cuda/values.cuh"
#include "ops/fusion/fold.hpp"

namespace ndops::detail::fusion {

/// `Bytes` that move in one access.
template <int Bytes>
struct alignas(Bytes) Access {
  UnsignedOfSize<(Bytes < 4 ? Bytes : 4)> words[(Bytes + 3) / 4];
};

/// Up to N adjacent positions of one row of the plan's matrix.
template <int Slots, int N>
class Pack {
 public:
  __device__ __forceinline__ Pack(const Plan<Slots>& plan, std::int64_t row, std::int64_t column)
      : plan_(plan), count_(plan.columns - column < plan.per_pack ? int(plan.columns - column) : plan.per_pack) {
    std::int64_t position = row * plan.columns + column;
#pragma unroll 1
    for (int axis = 0; axis < plan.rank - 1; ++axis) {
      const auto [outer, steps] = plan.extents[axis].divide(position);
      if (axis == 0) find_ends(plan.extents[0].value() - steps);
      advance(axis, steps);
      position = outer;
    }
    advance(plan.rank - 1, position);
  }

  __device__ __forceinline__ int count() const { return count_; }
  __device__ __forceinline__ std::int64_t offset(int slot) const { return offsets_[slot]; }

  /// Past the pack's end the values are zeros.
  template <class T>
  __device__ __forceinline__ Values<T, N> load(int array) const {
    const int slot = kFirstArraySlot + array;
    const T* from = static_cast<const T*>(plan_.slots[slot].data) + offsets_[slot];
    if (is_one_access(slot, from)) {
      const auto loaded = *reinterpret_cast<const Access<sizeof(T) * N>*>(from);
      return low_bits<Values<T, N>>(loaded);
    }
    Values<T, N> values{};
    walk(slot, from, [&](int i, const T* element) { values.at[i] = *element; });
    return values;
  }

  template <class T>
  __device__ __forceinline__ Values<T, N> scalar(int number) const {
    const ScalarSource& source = plan_.scalars[number];
    const T value = source.data != nullptr ? *static_cast<const T*>(source.data) : low_bits<T>(source.bits);
    Values<T, N> values;
#pragma unroll
    for (int i = 0; i < N; ++i) values.at[i] = value;
    return values;
  }

  template <class T>
  __device__ __forceinline__ void store(int output, const Values<T, N>& values) const {
    T* to = static_cast<T*>(plan_.outputs[output]) + offsets_[kMappedSlot];
    using Bits = Access<sizeof(T) * N>;
    if (is_one_access(kMappedSlot, to)) *reinterpret_cast<Bits*>(to) = low_bits<Bits>(values);
    else walk(kMappedSlot, to, [&](int i, T* element) { *element = values.at[i]; });
  }

 private:
  __device__ __forceinline__ void advance(int axis, std::int64_t steps) {
#pragma unroll
    for (int slot = 0; slot < Slots; ++slot) offsets_[slot] += steps * plan_.slots[slot].strides[axis];
  }

  /// `left` counts the positions from the pack's first to the end of the fastest axis.
  __device__ __forceinline__ void find_ends(std::int64_t left) {
#pragma unroll 1
    for (; left < count_; left += plan_.extents[0].value()) ends_ |= 1U << (left - 1);
  }

  template <class T>
  __device__ __forceinline__ bool is_one_access(int slot, const T* first) const {
    const Slot& own = plan_.slots[slot];
    return count_ == N && own.strides[0] == 1 && (ends_ == 0 || own.jump == 0) &&
           reinterpret_cast<std::uint64_t>(first) % (sizeof(T) * N) == 0;
  }

  template <class T, class Visit>
  __device__ __forceinline__ void walk(int slot, T* element, Visit visit) const {
    const Slot& own = plan_.slots[slot];
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (i < count_) visit(i, element);
      element += own.strides[0] + ((ends_ >> i & 1) != 0 ? own.jump : 0);
    }
  }

  const Plan<Slots>& plan_;
  int count_;
  /// Bit i is set if the fastest axis ends after position i.
  unsigned ends_ = 0;
  std::int64_t offsets_[Slots] = {};
};

/// One thread's totals of a fold by F: one for each position of its packs.
template <class T, class F, int N>
struct Totals {
  __device__ __forceinline__ Totals() {
#pragma unroll
    for (int i = 0; i < N; ++i) at[i] = identity_of<F, T>();
  }
  template <class Term>
  __device__ __forceinline__ void add(const Values<Term, N>& values, int count) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (i < count) at[i] = F()(at[i], T{values.at[i]});
    }
  }

  T at[N];
};

/// A thread's share of the positions.
template <int Slots, int N>
class Share {
 public:
  __device__ __forceinline__ explicit Share(const Plan<Slots>& plan)
      : plan_(plan), x_(threadIdx.x & (plan.width - 1)), y_(threadIdx.x >> (__ffs(plan.width) - 1)) {
    const auto [down, across] = plan.blocks_across.divide(blockIdx.x);
    part_ = plan.folds_columns ? down : across;
    row_ = down * (plan.folds_columns ? plan.steps : 1) * plan.height + y_;
    column_ = (across * (plan.folds_columns ? 1 : plan.steps) * plan.width + x_) * plan.per_pack;
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_pack(Visit visit) const {
    std::int64_t row = row_, column = column_;
#pragma unroll 1
    for (std::int64_t step = 0; step < plan_.steps && row < plan_.rows && column < plan_.columns; ++step) {
      visit(Pack<Slots, N>(plan_, row, column));
      if (plan_.folds_columns) row += plan_.height;
      else column += plan_.width * plan_.per_pack;
    }
  }

  /// Every thread of the block calls it.
  template <class Out, bool IsMean, class T, class F>
  __device__ __forceinline__ void finish(int output, Totals<T, F, N> totals) const {
    if (!plan_.folds_columns) {
#pragma unroll
      for (int i = 1; i < N; ++i) totals.at[0] = F()(totals.at[0], totals.at[i]);
    }
#pragma unroll 1
    for (int i = 0; i < (plan_.folds_columns ? plan_.per_pack : 1); ++i) {
      const T total = across_block<F>(totals.at[0]);
#pragma unroll
      for (int k = 1; k < N; ++k) totals.at[k - 1] = totals.at[k];  // an index would put them in local memory

      const std::int64_t row = plan_.folds_columns ? 0 : row_, column = plan_.folds_columns ? column_ + i : 0;
      if (member() != 0 || row >= plan_.rows || column >= plan_.columns) continue;
      const std::int64_t offset = Pack<Slots, N>(plan_, row, column).offset(kFoldedSlot);
      void* out = plan_.outputs[output];
      if (plan_.part_stride != 0) static_cast<T*>(out)[part_ * plan_.part_stride + offset] = total;
      else if constexpr (IsMean) static_cast<Out*>(out)[offset] = convert<Out>(total / plan_.count);
      else static_cast<Out*>(out)[offset] = convert<Out>(total);
    }
  }

 private:
  /// This thread's number among those that share its TADs.
  __device__ __forceinline__ int member() const { return plan_.folds_columns ? y_ : x_; }

  /// Only member 0 gets the whole total.
  template <class F, class T>
  __device__ __forceinline__ T across_block(T total) const {
    __shared__ T shared[kThreads];
    const int spacing = plan_.folds_columns ? plan_.width : 1;
#pragma unroll 1
    for (int half = (plan_.folds_columns ? plan_.height : plan_.width) / 2; half > 0; half /= 2) {
      shared[threadIdx.x] = total;
      __syncthreads();
      if (member() < half) total = F()(total, shared[threadIdx.x + half * spacing]);
      __syncthreads();
    }
    return total;
  }

  const Plan<Slots>& plan_;
  int x_, y_;
  /// Its first pack's place in the matrix, and its block's part of the TADs.
  std::int64_t row_, column_, part_;
};

}  // namespace ndops::detail::fusion
