// Moves a block's rows between global memory and shared memory, at any strides, when each row fills a warp whose
// threads hold N items. It is used as ShortRowIo is, and an item is again | row | column |.
//
// A thread keeps to one row, and moves every 32nd column. To coalesce, neighbouring threads take whichever of column
// and row has the smaller stride.
#pragma once

#include <numeric>

#include "ops/sort/cuda/short_row_io.cuh"

namespace ndops::detail::sorting {

template <int N>
class WarpRowIo {
 public:
  static constexpr int kItems = N, kItemBits = 11;
  static_assert(N % 4 == 0 && kWarp * N <= 1 << kItemBits);

  /// Four words of padding follow each stretch of columns, and each row. So there are no bank conflicts along a
  /// thread's items in packs, along a row, or across the rows.
  __host__ __device__ static constexpr unsigned smem_index(unsigned item) {
    return (item >> kItemBits) * (padded(kWarp * N) + 4) + padded(item % (1U << kItemBits));
  }

  WarpRowIo() = default;
  WarpRowIo(const Operand& array, int length, std::int64_t stride, std::int64_t row_stride, int /*log_length*/,
            int threads)
      : data_(array.data),
        width_(size_of(array.dtype)),
        length_(length),
        stride_(stride),
        row_stride_(row_stride),
        across_(Loop<1>::stride_order(row_stride) < Loop<1>::stride_order(stride)),
        log_rows_(ceil_log2(threads / kWarp)) {}

  __host__ __device__ explicit operator bool() const { return data_ != nullptr; }
  __device__ __forceinline__ int width() const { return width_; }

  template <class T, class Word, class Convert>
  __device__ __forceinline__ void load(const BlockRows& rows, Word* smem, Word padding, Convert convert) const {
    constexpr int kUnroll = sizeof(T) == 4 ? N : kBatch;
    auto [from, index, left] = start_of_thread<T>(rows);
#pragma unroll 1
    for (int first = 0; first < N; first += kUnroll, index += padded(kUnroll * kWarp), left -= kUnroll * kWarp) {
      Word regs[kUnroll];
#pragma unroll
      for (int i = 0; i < kUnroll; ++i, from += kWarp * stride_) {
        pin_global(from);
        regs[i] = i * kWarp < left ? *from : padding;
      }
#pragma unroll
      for (Word& element : regs) pin(element);
#pragma unroll
      for (int i = 0; i < kUnroll; ++i) (smem + index)[padded(i * kWarp)] = convert(regs[i]);
    }
  }

  template <class T, class Convert>
  __device__ __forceinline__ void store(const BlockRows& rows, const unsigned* smem, Convert convert) const {
    auto [to, index, left] = start_of_thread<T>(rows);
#pragma unroll 1
    for (; left > 0; index += padded(kBatch * kWarp), left -= kBatch * kWarp) {
      Wrapping<T> regs[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) regs[i] = convert((smem + index)[padded(i * kWarp)]);
#pragma unroll
      for (auto& element : regs) pin(element);
#pragma unroll
      for (int i = 0; i < kBatch; ++i, to += kWarp * stride_) {
        pin_global(to);
        if (i * kWarp < left) *to = static_cast<T>(regs[i]);
      }
    }
  }

 private:
  /// The columns that a thread moves at once, which span whole stretches.
  static constexpr int kBatch = N / 4;
  static constexpr unsigned kStretch = std::lcm(N, kWarp);
  static_assert(N / 4 % 2 == 1 || kBatch * kWarp % kStretch == 0);

  /// An odd number of packs in each thread needs no padding.
  __host__ __device__ static constexpr unsigned padded(unsigned column) {
    return N / 4 % 2 == 1 ? column : column + column / kStretch * 4;
  }

  /// A thread's first element in both memories, and how many columns its row has from there on.
  template <class T>
  struct Start {
    T* element;
    unsigned index;
    int left;
  };
  template <class T>
  __device__ __forceinline__ Start<T> start_of_thread(const BlockRows& rows) const {
    const int thread = static_cast<int>(threadIdx.x);
    const int row = across_ ? thread & ((1 << log_rows_) - 1) : warp_id(),
              column = across_ ? thread >> log_rows_ : lane_id();
    return {static_cast<T*>(data_) + rows.batch_offset + (rows.first + row) * row_stride_ + column * stride_,
            smem_index(row << kItemBits) + column, row < rows.count ? length_ - column : 0};
  }

  void* data_ = nullptr;
  int width_ = 0, length_ = 0;
  std::int64_t stride_ = 0, row_stride_ = 0;
  bool across_ = false;
  int log_rows_ = 0;
};

}  // namespace ndops::detail::sorting
