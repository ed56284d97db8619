// Moves a block's short rows between global memory and shared memory, at any strides.
//
// Three numbers name an element:
//
//   item        Its place in the block's tile. Rows are padded to a power of two, so an item is | row | column |, with
//               `log_length` bits of column. The network of warp w sorts items 1024 w to 1024 w + 1023.
//   smem index  Where that item lies in shared memory: see `smem_index`.
//   step        Which of the moving thread's 32 accesses it is.
//
// To coalesce, neighbouring threads take whichever of column and row has the smaller stride:
//
//   along the rows    item = | warp | step | lane |
//   across the rows   | column | row | = | step | thread |
//
// Either way each bit of the step lands in one bit of the item, and so moves the element a fixed distance in both
// memories. The host works those distances out, and a thread gets from one step to the next by one addition.
#pragma once

#include "ops/engine/cuda/indexing.cuh"
#include "ops/engine/cuda/ptx.cuh"
#include "ops/engine/cuda/thread_items.cuh"
#include "ops/sort/cuda/algorithms.cuh"

namespace ndops::detail::sorting {

/// The rows of one block in one operand: the first, counted from `batch_offset`, and how many there are.
struct BlockRows {
  std::int64_t batch_offset, first;
  int count;
};

/// Loads or stores one operand. A default one stands for an operand that the job lacks.
class ShortRowIo {
 public:
  /// Each thread's items, and the bits that number a warp's.
  static constexpr int kItems = kThreadItems, kItemBits = 10;

  /// Each thread's items are padded, and each warp's are skewed by four more words, which avoids bank conflicts when
  /// threads go across the rows.
  __host__ __device__ static constexpr unsigned smem_index(unsigned item) {
    return item + item / kThreadItems * (kThreadPitch - kThreadItems) + item / kWarpItems * 4;
  }

  ShortRowIo() = default;
  /// For the first `length` elements, `stride` apart, of rows that are `row_stride` apart.
  ShortRowIo(const Operand& array, int length, std::int64_t stride, std::int64_t row_stride, int log_length,
             int threads)
      : data_(array.data),
        width_(size_of(array.dtype)),
        length_(length),
        stride_(stride),
        row_stride_(row_stride),
        across_(Loop<1>::stride_order(row_stride) < Loop<1>::stride_order(stride)),
        log_length_(log_length),
        log_threads_(ceil_log2(threads)),
        log_rows_(log_threads_ + kStepBits - log_length) {
    // An increment that sets a bit also clears all the lower ones, so their distances are taken off.
    std::int64_t lower_offset = 0;
    for (int bit = 0, lower_index = 0; bit < kStepBits; ++bit) {
      const int item = item_of(0, 1 << bit);
      byte_increments_[bit] = (offset_of(item) - lower_offset) * width_;
      smem_increments_[bit] = static_cast<int>(smem_index(item)) - lower_index;
      lower_offset += offset_of(item);
      lower_index += static_cast<int>(smem_index(item));
    }
    inner_bits_ = std::max(across_ ? log_rows_ - log_threads_ : log_length - kStepBits, 0);
    for (int step = 0; step < kThreadItems; step += 1 << inner_bits_) inner_starts_ |= 1U << step;
  }

  __host__ __device__ explicit operator bool() const { return data_ != nullptr; }
  __device__ __forceinline__ int width() const { return width_; }

  /// Sets each of this thread's items to `convert(element)`, where `padding` stands for a missing element.
  template <class T, class Word, class Convert>
  __device__ __forceinline__ void load(const BlockRows& rows, Word* smem, Word padding, Convert convert) const {
    constexpr int kUnroll = kThreadItems / ceil_div(sizeof(T), 4);
    const unsigned valid = valid_steps(rows.count);
    const std::byte* from = first_address(rows);
    smem += smem_index(item_of(threadIdx.x, 0));
#pragma unroll
    for (int first = 0; first < kThreadItems; first += kUnroll) {
      Word regs[kUnroll];
#pragma unroll
      for (int i = first; i < first + kUnroll; from += byte_increments_[bit_set_after(i++)]) {
        regs[i - first] = has_bits(valid, 1U << i) ? *reinterpret_cast<const T*>(from) : padding;
      }
#pragma unroll
      for (Word& element : regs) pin(element);
#pragma unroll
      for (int i = first; i < first + kUnroll; smem += smem_increments_[bit_set_after(i++)])
        *smem = convert(regs[i - first]);
    }
  }

  /// Sets each of this thread's elements to `convert(its item)`.
  template <class T, class Convert>
  __device__ __forceinline__ void store(const BlockRows& rows, const unsigned* smem, Convert convert) const {
    constexpr int kUnroll = 8;
    const unsigned valid = valid_steps(rows.count);
    std::byte* to = first_address(rows);
    smem += smem_index(item_of(threadIdx.x, 0));
#pragma unroll
    for (int first = 0; first < kThreadItems; first += kUnroll) {
      Wrapping<T> regs[kUnroll];
#pragma unroll
      for (int i = first; i < first + kUnroll; smem += smem_increments_[bit_set_after(i++)])
        regs[i - first] = convert(*smem);
#pragma unroll
      for (auto& element : regs) pin(element);
#pragma unroll
      for (int i = first; i < first + kUnroll; to += byte_increments_[bit_set_after(i++)]) {
        if (has_bits(valid, 1U << i)) *reinterpret_cast<T*>(to) = static_cast<T>(regs[i - first]);
      }
    }
  }

 private:
  static constexpr int kStepBits = 5;

  /// The bit that adding one to `step` sets.
  __host__ __device__ static constexpr int bit_set_after(int step) {
    return step % 2 == 0 ? 0 : step % 4 == 1 ? 1 : step % 8 == 3 ? 2 : step % 16 == 7 ? 3 : 4;
  }

  __host__ __device__ __forceinline__ int item_of(int thread, int step) const {
    if (!across_) return thread / kWarp * kWarpItems + step * kWarp + thread % kWarp;
    const int column_and_row = step << log_threads_ | thread;
    return (column_and_row & ((1 << log_rows_) - 1)) << log_length_ | column_and_row >> log_rows_;
  }
  __host__ __device__ __forceinline__ int row_of(int item) const { return item >> log_length_; }
  __host__ __device__ __forceinline__ int column_of(int item) const { return item & ((1 << log_length_) - 1); }
  __host__ __device__ __forceinline__ std::int64_t offset_of(int item) const {
    return row_of(item) * row_stride_ + column_of(item) * stride_;
  }

  __device__ __forceinline__ std::byte* first_address(const BlockRows& rows) const {
    const std::int64_t offset = rows.batch_offset + rows.first * row_stride_ + offset_of(item_of(threadIdx.x, 0));
    return static_cast<std::byte*>(data_) + offset * width_;
  }

  /// A bit for each of this thread's steps that meets an element, and not padding.
  ///
  /// A step is | outer | inner |: the inner bits count through the columns and the outer bits through the rows, or the
  /// reverse if `across_`. With 2 inner bits, of whose values 3 are valid, and 2 valid outer values:
  ///
  ///   ones(3) * inner_starts_   ... 0111 0111 0111
  ///   ones(2 << inner_bits_)    ... 0000 1111 1111
  __device__ __forceinline__ unsigned valid_steps(int row_count) const {
    const int item = item_of(threadIdx.x, 0);
    const auto steps_within = [](int room, int log_distance) {
      return min((max(room, 0) + (1 << log_distance) - 1) >> log_distance, kThreadItems);
    };
    const int columns = steps_within(length_ - column_of(item), across_ ? max(log_threads_ - log_rows_, 0) : kStepBits);
    const int rows = steps_within(row_count - row_of(item), across_ ? log_threads_ : max(kStepBits - log_length_, 0));
    const auto ones = [](int count) { return count >= kThreadItems ? ~0U : (1U << count) - 1; };
    return ones(across_ ? rows : columns) * inner_starts_ & ones((across_ ? columns : rows) << inner_bits_);
  }

  void* data_ = nullptr;
  int width_ = 0, length_ = 0;
  std::int64_t stride_ = 0, row_stride_ = 0;
  bool across_ = false;
  /// Of the padded length, and of the block's threads and rows.
  int log_length_ = 0, log_threads_ = 0, log_rows_ = 0;
  int inner_bits_ = 0;
  /// A bit for each step whose inner bits are 0.
  unsigned inner_starts_ = 0;
  /// What to add to the two addresses when a step sets each bit.
  std::int64_t byte_increments_[kStepBits] = {};
  int smem_increments_[kStepBits] = {};
};

}  // namespace ndops::detail::sorting
