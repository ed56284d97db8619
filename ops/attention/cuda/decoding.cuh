// What the kernels of Flash-Decoding share: how the work is cut, and how a block merges its online softmaxes.
#pragma once

#include "ops/attention/problem.hpp"
#include "ops/engine/cuda/indexing.cuh"

namespace ndops::detail::attending {

inline constexpr int kDecodeThreads = 128;

/// A row is one query of one head, and those of a head of keys are numbered together.
template <class T>
struct Decoding {
  using Real = Widened<T>;

  /// For each row and part: the sums of the values, then their maximum score, and then their total weight.
  __device__ Real* partial(std::int64_t row, std::int64_t part) const {
    return partials + (row * parts.value() + part) * (job.value_width + 2);
  }

  Problem<T> job;
  /// The rows of a head of keys, and the keys of a part.
  std::int64_t rows, part_keys;
  Divisor row_groups, parts, queries;
  /// Null if there is one part.
  Real* partials;
};

/// A block's share: up to Rows rows, and one part of their keys.
template <class T, int Rows>
struct DecodedShare {
  using Real = Widened<T>;

  struct Row {
    Head<T> head;
    const T* q;
    T* out;
    /// Where its mask starts, and where the keys that it may see in this part end.
    std::int64_t mask, end;
  };

  __device__ __forceinline__ explicit DecodedShare(const Decoding<T>& all) : plan(all) {
    const auto [others, row_group] = plan.row_groups.divide(blockIdx.x);
    const auto [key_head, own_part] = plan.parts.divide(others);
    rows = static_cast<int>(min(plan.rows - row_group * Rows, std::int64_t{Rows}));
    first_row = key_head * plan.rows + row_group * Rows;
    part = own_part;
  }

  __device__ __forceinline__ std::int64_t first_key() const { return part * plan.part_keys; }

  /// Rows past the last repeat it.
  __device__ __forceinline__ Row row(int r) const {
    const Problem<T>& job = plan.job;
    const auto [number, query] = plan.queries.divide(first_row + min(r, rows - 1));
    const Head<T> head = job.head(number);
    return {head, head.q + query * job.q.row, head.out + query * job.out.row, head.mask + query * job.mask.row,
            min(job.keys_for(query), first_key() + plan.part_keys)};
  }

  /// Merges `count` online softmaxes of each row in order, and stores the results. The sums of each are `pitch` apart.
  template <int Most, int Length>
  __device__ __forceinline__ void finish(const Real (&tops)[Rows][Most], const Real (&totals)[Rows][Most],
                                         const Real (&sums)[Rows][Length], int count, int pitch) const {
    const int width = static_cast<int>(plan.job.value_width);
    __syncthreads();
#pragma unroll 1
    for (int item = static_cast<int>(threadIdx.x); item < rows * width; item += kDecodeThreads) {
      const auto [r, column] = small_divide(item, width);
      Real top = hidden<Real>(), sum = 0, total = 0;
      for (int i = 0; i < count; ++i) top = std::fmax(top, tops[r][i]);
      for (int i = 0; i < count; ++i) {
        const Real factor = std::exp(tops[r][i] - origin_for(top));
        sum += factor * sums[r][i * pitch + column];
        total += factor * totals[r][i];
      }
      if (plan.partials == nullptr) {
        row(r).out[column] = convert<T>(weighted_mean(sum, total));
        continue;
      }
      Real* const partial = plan.partial(first_row + r, part);
      partial[column] = sum;
      if (column > 0) continue;
      partial[width] = top;
      partial[width + 1] = total;
    }
  }

  const Decoding<T>& plan;
  int rows;
  std::int64_t first_row, part;
};

/// The rows that a block takes on tensor cores.
inline constexpr int kMmaRows = 8;

template <class T>
void decode_by_mma(Cuda launch, const Decoding<T>& plan, std::int64_t blocks);

}  // namespace ndops::detail::attending
