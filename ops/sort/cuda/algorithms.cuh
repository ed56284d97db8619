// The GPU's ways to sort and select, among which planner.cu chooses. Each has a file of its own.
#pragma once

#include "ops/element/key_codec.hpp"
#include "ops/engine/cuda/switch_bytes.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/sort/helpers.hpp"
#include "ops/sort/tuning.hpp"

namespace ndops::detail::sorting {

/// Contiguous rows, `pitch` elements apart, of elements `width` bytes wide. Without `data`, there are none.
struct Rows {
  void* data = nullptr;
  std::int64_t pitch = 0;
  int width = 0;

  __host__ __device__ explicit operator bool() const { return data != nullptr; }
  template <class T>
  __host__ __device__ __forceinline__ T* row(std::int64_t i) const {
    return static_cast<T*>(data) + i * pitch;
  }
};

/// A SortJob whose rows are contiguous.
struct RowSort {
  std::int64_t rows, length, kept;
  DType dtype;
  bool descending;
  Rows keys, values, sorted_keys, sorted_values;
};

/// The codec for a kernel that sorts stably. Without values, it still puts -0 below +0, as the other kernels do.
template <class Word>
KeyCodec<Word> stable_codec(DType dtype, bool descending, bool has_values) {
  const KeyCodec<Word> codec(dtype, descending);
  return has_values ? codec : codec.without_ties();
}

/// The longest row that one warp holds in 32 registers of each thread.
inline constexpr int kMaxShortLength = 1024;

/// few_rows.cu: enumeration sort, for so few short rows that only latency counts. It takes any strides, but does not
/// work in place.
bool suits_few_rows(const SortJob& job);
void sort_few_rows(Cuda launch, const SortJob& job);

/// short_rows.cu: a sorting network in each warp's registers. It takes any strides, though not all of them suit it.
std::int64_t longest_short_row(const SortJob& job);
bool suits_short_rows(const SortJob& job);
void sort_short_rows(Cuda launch, const SortJob& job);

/// block_rows.cu: that network, and then a merge sort within a block.
std::int64_t longest_block_row(const RowSort& job);
void sort_in_blocks(Cuda launch, const RowSort& job);

/// onesweep.cu: a radix sort of all the rows at once.
void sort_by_onesweep(Cuda launch, const RowSort& job);

/// in_order.cu: finishes the job if its rows are in order, and otherwise sets a flag, which must start as 0. The rows
/// must be longer than a warp.
void copy_if_in_order(Cuda launch, const RowSort& job, unsigned* out_of_order);

/// sample_sort/: two sampled partitions and a sort of each piece by a block, for one very long row after another.
bool suits_sample_sort(const RowSort& job);
void sort_by_sampling(Cuda launch, const RowSort& job);

/// counting.cu: a counting sort, for keys of 8 or 16 bits without values.
void sort_by_counting(Cuda launch, const RowSort& job);

}  // namespace ndops::detail::sorting
