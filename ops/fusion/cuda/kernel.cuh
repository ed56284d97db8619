// The fixed part of every fused kernel: a vectorised map, and a tree reduction of what it folds. plan.cuh says how the
// positions are shared, and source.cpp writes the rest. Only NVRTC compiles this.
//
//   1. A thread finds its pack's place in every operand.
//   2. It loads the inputs, in one access each where they are adjacent and aligned, and runs the program.
//   3. It stores the outputs that are not folded, and adds the others to totals of its own.
//   4. After its last step, the threads that share a TAD combine their totals, in a fixed order.
//
// Where the program reuses the fold of a row, a pass like this one comes first, and the next reads the row from cache.
#pragma once

#include "ops/fusion/cuda/pack.cuh"
#include "ops/fusion/fold.hpp"

namespace ndops::detail::fusion {

/// One thread's totals of a fold by F: one for each position of its packs.
template <class T, class F, int N>
struct Totals : Values<T, N> {
  __device__ __forceinline__ Totals() {
#pragma unroll
    for (int i = 0; i < N; ++i) this->at[i] = identity_of<F, T>();
  }
  template <class Term>
  __device__ __forceinline__ void add(const Values<Term, N>& values, const auto& pack) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (pack.has(i)) this->at[i] = F()(this->at[i], T{values.at[i]});
    }
  }
  __device__ __forceinline__ T combined() const {
    T total = this->at[0];
#pragma unroll
    for (int i = 1; i < N; ++i) total = F()(total, this->at[i]);
    return total;
  }
};

/// A thread's share of the positions.
template <int Slots, int N, Form kForm>
class Share {
 public:
  using Own = Pack<Slots, N, kForm>;
  using Index = Own::Index;

  __device__ __forceinline__ explicit Share(const Plan<Slots>& plan)
      : plan_(plan), pack_(plan), x_(threadIdx.x & (plan.width - 1)), y_(threadIdx.x >> plan.log2_width) {}

  template <class Visit>
  __device__ __forceinline__ void for_each_pack(Visit visit) {
    const auto [down, across] = plan_.blocks_across.divide(static_cast<int>(blockIdx.x));
    part_ = kForm.folds_columns ? down : across;
    const auto rows = static_cast<Index>(plan_.rows), columns = static_cast<Index>(plan_.columns);
    const int stripe = x_ & (pack_.spacing() - 1);
    Index row = down * static_cast<Index>(plan_.block.rows) + y_;
    Index column = across * static_cast<Index>(plan_.block.columns) + ((x_ - stripe) * plan_.per_pack + stripe);
    if (row >= rows || column >= columns) return;
    if (kForm.has_even_steps) pack_.seek(row, column);
#pragma unroll 1
    for (int left = plan_.steps;;) {
      if (!kForm.has_even_steps) pack_.seek(row, column);
      pack_.clip(columns - column);
      visit(pack_);
      if (--left == 0 || (kForm.folds_columns ? (row += plan_.step) >= rows : (column += plan_.step) >= columns))
        return;
      if (kForm.has_even_steps) pack_.step();
    }
  }

  /// Gives every thread the fold of its whole row, which one block has. Every thread of the block calls it.
  template <class Out, bool IsMean, class T, class F>
  __device__ __forceinline__ Values<Out, N> row_total(const Totals<T, F, N>& totals) const {
    __shared__ T of_warps[kThreads / kWarp];
    T total = totals.combined();
#pragma unroll
    for (int apart = kWarp / 2; apart > 0; apart /= 2) {
      if (apart < plan_.width) total = F()(total, __shfl_down_sync(~0U, total, apart));
    }
    if (plan_.width <= kWarp) {
      total = __shfl_sync(~0U, total, 0, plan_.width);
    } else {
      __syncthreads();  // the last total may still be being read
      if (threadIdx.x % kWarp == 0) of_warps[threadIdx.x / kWarp] = total;
      __syncthreads();
      const T* const own = of_warps + (threadIdx.x - x_) / kWarp;
      total = own[0];
#pragma unroll 1
      for (int warp = 1; warp < plan_.width / kWarp; ++warp) total = F()(total, own[warp]);
    }
    if constexpr (IsMean) total /= plan_.count;
    return repeated<N>(convert<Out>(total));
  }

  /// Every thread of the block calls it. Steps do not move a pack in the folded outputs, so the last one serves.
  template <class Out, bool IsMean, class T, class F>
  __device__ __forceinline__ void finish(int output, Totals<T, F, N> totals) const {
    if (!kForm.folds_columns) {
      totals.at[0] = across_block<F>(totals.combined());
    } else if (plan_.height > 1) {
#pragma unroll 1
      for (int i = 0; i < N; ++i) {
        const T total = across_block<F>(totals.at[0]);
#pragma unroll
        for (int k = 1; k < N; ++k) totals.at[k - 1] = totals.at[k];  // an index would put them in local memory
        totals.at[N - 1] = total;
      }
    }
    if (member() != 0 || pack_.is_empty()) return;

    if (plan_.part_stride != 0)
      return pack_.store(kFoldedSlot, static_cast<T*>(plan_.outputs[output]) + part_ * plan_.part_stride, totals);
    if constexpr (IsMean) {
#pragma unroll
      for (int i = 0; i < (kForm.folds_columns ? N : 1); ++i) totals.at[i] /= plan_.count;
    }
    pack_.store(kFoldedSlot, plan_.outputs[output], cast<Out>(totals));
  }

 private:
  /// This thread's number among those that share its TADs.
  __device__ __forceinline__ int member() const { return kForm.folds_columns ? y_ : x_; }

  /// Only member 0 gets the whole total.
  template <class F, class T>
  __device__ __forceinline__ T across_block(T total) const {
    __shared__ T shared[kThreads];
    const int nearest = kForm.folds_columns ? plan_.width : 1;
    int apart = (kForm.folds_columns ? kThreads : plan_.width) / 2;
#pragma unroll 1
    for (; apart >= max(nearest, kWarp); apart /= 2) {
      shared[threadIdx.x] = total;
      __syncthreads();
      if (member() * nearest < apart) total = F()(total, shared[threadIdx.x + apart]);
      __syncthreads();
    }
#pragma unroll 1
    for (; apart >= nearest; apart /= 2) total = F()(total, __shfl_down_sync(~0U, total, apart));
    return total;
  }

  const Plan<Slots>& plan_;
  Own pack_;
  int x_, y_;
  /// Its block's part of the TADs.
  int part_ = 0;
};

}  // namespace ndops::detail::fusion
