// The GPU's ways to sort and select, among which planner.cu chooses.
#pragma once

#include "ops/common/cuda/warp.cuh"
#include "ops/common/key_codec.hpp"
#include "ops/sort/helpers.hpp"

namespace ndops::sorting {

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

/// A SortJob whose lanes are rows.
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

/// Calls `f(T{})` with the unsigned type of `width` bytes, which is no wider than Widest.
template <class Widest, class F>
__device__ __forceinline__ void switch_bytes(int width, F f) {
  if (sizeof(Widest) == 8 && width == 8) f(Widest{});
  else if (width == 4) f(std::uint32_t{});
  else if (width == 2) f(std::uint16_t{});
  else f(std::uint8_t{});
}

/// The same for a key, which has a 64-bit Word only if it fills one.
template <class Word, class F>
__device__ __forceinline__ void switch_key_bytes(int width, F f) {
  if constexpr (sizeof(Word) == 8) f(Word{});
  else switch_bytes<Word>(width, f);
}

inline constexpr int kLongestShortLane = 1024;

/// For so few short lanes that only latency counts. It takes any strides, but does not work in place.
bool suits_few_lanes(const SortJob& job);
void sort_few_lanes(Cuda on, const SortJob& job);

/// A network in each warp's registers. It takes any strides, though not all of them suit it.
bool suits_short_lanes(const SortJob& job);
void sort_short_lanes(Cuda on, const SortJob& job);

/// That network, and then merges within a block.
std::int64_t longest_block_row(const RowSort& job);
void sort_in_blocks(Cuda on, const RowSort& job);

/// Radix passes over all the rows at once.
void sort_by_radix(Cuda on, const RowSort& job);

/// For keys of 8 or 16 bits without values.
void sort_by_counting(Cuda on, const RowSort& job);

/// Selection for keys and their positions: by a warp for each row, one element at a time, or down a tree of maxima.
inline constexpr int kLongestRoundsRow = 32768;
void select_in_rounds(Cuda on, const RowSort& job);
inline constexpr int kMostKeptByTree = 1024, kLongestTreeRow = 1 << 30;
void select_by_tree(Cuda on, const RowSort& job);

}  // namespace ndops::sorting
