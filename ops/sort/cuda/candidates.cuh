// The candidates of rows that many blocks share: a few more than the first k items of each, in no order.
#pragma once

#include "ops/sort/cuda/filter.cuh"
#include "ops/sort/cuda/radix_select.cuh"

namespace ndops::detail::selecting {

template <class Word>
struct Candidates {
  /// What the kernels note about a row.
  struct Tally {
    Threshold<Word> threshold;
    /// No candidate is above it.
    Item<Word> high;
    /// By the sample's bound, and by the sure one if that was needed. Atomics keep off the cache line that all read.
    alignas(128) int found[2];
  };

  __device__ __forceinline__ Item<Word>* list(std::int64_t row) const { return lists + row * capacity; }
  __device__ __forceinline__ int count(std::int64_t row) const {
    const int* found = tallies[row].found;
    return found[1] != 0 ? found[1] : found[0];
  }

  Item<Word>* lists;
  Tally* tallies;
  /// Of each list: how many it has room for, and how many it can be expected to hold.
  int capacity, usual_count;
};

/// Takes the scratch memory, and launches the kernels that fill it. The rows are dense.
template <class Word>
Candidates<Word> find_candidates(Cuda launch, const Selection<Word>& job);

}  // namespace ndops::detail::selecting
