// The selection of quantiles as kernels take it.
//
// Each quantile has two neighbours, the elements on either side of its position. They take the place of a Selection's
// kept keys, and each row's count of numbers takes the place of its positions.
#pragma once

#include "ops/element/access.hpp"
#include "ops/sort/cuda/quantiles_tuning.hpp"
#include "ops/sort/cuda/selection.cuh"

namespace ndops::detail::selecting {

template <class Word>
struct QuantileSelection : Selection<Word> {
  explicit QuantileSelection(const NeighbourJob& job)
      : Selection<Word>({job.keys, job.axis, false, &job.neighbours, &job.counts}),
        quantiles(static_cast<int>(job.q.size())),
        skip_nan(job.skip_nan),
        highest_number(highest_number_key<Word>(job.keys.dtype)) {
    this->codec = this->codec.without_ties();  // so a zero has the sign that a sort would leave there
    std::ranges::copy(job.q, q);
  }

  /// How many of a row's elements the quantiles are taken of.
  __device__ __forceinline__ int count_given(int nans) const { return nans == 0 || skip_nan ? this->length - nans : 0; }

  /// Where a neighbour is in the sorted row. Even ones are below their quantile's position, and odd ones above.
  __device__ __forceinline__ int place_of(int neighbour, int count) const {
    const double position = q[neighbour / 2] * (count - 1);
    return static_cast<int>(neighbour % 2 == 0 ? floor(position) : ceil(position));
  }

  __device__ __forceinline__ void put_neighbour(const Row<Word>& row, int neighbour, Word key) const {
    store_bits(this->kept_keys, this->key_width, row.start[kSortedKeys] + neighbour * this->strides[kSortedKeys],
               this->codec.decode(key));
  }
  __device__ __forceinline__ void put_count(const Row<Word>& row, int count) const {
    static_cast<int*>(this->positions)[row.start[kSortedValues]] = count;
  }

  int quantiles;
  bool skip_nan;
  Word highest_number;
  double q[kMaxQuantiles];
};

/// quantiles_grid.cu: sampled brackets, one filtering pass and radix select, for long dense rows.
bool suits_quantiles_in_grid(const Operand& keys, int axis, std::span<const double> q);
void quantiles_in_grid(Cuda launch, const NeighbourJob& job);

}  // namespace ndops::detail::selecting
