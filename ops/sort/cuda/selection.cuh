// A top_k as kernels take it, and the items by which they compare its elements.
#pragma once

#include "ops/engine/cuda/indexing.cuh"
#include "ops/sort/cuda/algorithms.cuh"
#include "ops/sort/rows.hpp"

namespace ndops::detail::selecting {

/// An element's ordered key above its position, with no bits between them. A row's items are all distinct, and rise in
/// the order of its stable sort.
template <class Word>
using Item = std::conditional_t<sizeof(Word) == 4, std::uint64_t, unsigned __int128>;

/// Rows at any strides, numbered in the order of the keys' memory.
template <class Word>
struct Selection {
  explicit Selection(const SortJob& job) : Selection(job, SortRows(job)) {}

  /// Of a key that is encoded, and may or may not be tied.
  __device__ __forceinline__ Item<Word> item_of(Word key, int position) const {
    return Item<Word>{codec.tie(key) >> codec.spare_bits()} << position_bits | static_cast<unsigned>(position);
  }
  __device__ __forceinline__ Word key_of(Item<Word> item) const {
    return static_cast<Word>(item >> position_bits) << codec.spare_bits();
  }
  __device__ __forceinline__ int position_of(Item<Word> item) const {
    return static_cast<int>(item) & ((1 << position_bits) - 1);
  }
  /// No item with this ordered key is higher.
  __device__ __forceinline__ Item<Word> last_item(Word key = ~Word{0}) const {
    return ((Item<Word>{key >> codec.spare_bits()} + 1) << position_bits) - 1;
  }
  /// The distance between neighbouring keys.
  __device__ __forceinline__ Word key_step() const { return Word{1} << codec.spare_bits(); }

  std::int64_t rows;
  int length, kept, position_bits, key_width, position_width;
  void *keys, *kept_keys, *positions;
  /// In the order of SortOperand.
  Offsets<4> strides;
  DeviceLoop<4> starts;
  KeyCodec<Word> codec;

 private:
  Selection(const SortJob& job, const SortRows& loop)
      : rows(loop.starts.size()),
        length(static_cast<int>(job.length())),
        kept(static_cast<int>(job.kept())),
        position_bits(ceil_log2(length)),
        key_width(size_of(job.keys.dtype)),
        position_width(size_of(job.sorted_values->dtype)),
        keys(job.keys.data),
        kept_keys(job.sorted_keys->data),
        positions(job.sorted_values->data),
        strides(loop.row.strides),
        starts(loop.starts.in_memory_order(kKeys)),
        codec(job.keys.dtype, job.descending) {}
};

/// One row of a Selection, and of its results.
template <class Word>
struct Row {
  __device__ __forceinline__ Row(const Selection<Word>& job, std::int64_t number)
      : job(job), number(number), start(job.starts(number)) {}

  template <class T>
  __device__ __forceinline__ const T* keys() const {
    return static_cast<const T*>(job.keys) + start[kKeys];
  }
  __device__ __forceinline__ Word bits(int position) const {
    Word bits = 0;
    switch_key_bytes<Word>(job.key_width, [&]<class T>(T) { bits = keys<T>()[position * job.strides[kKeys]]; });
    return bits;
  }
  __device__ __forceinline__ Item<Word> item(int position) const {
    return job.item_of(job.codec.encode(bits(position)), position);
  }

  /// Writes result number `place`.
  __device__ __forceinline__ void put(int place, Word bits, int position) const {
    const auto write = [&]<class T>(void* array, int operand, T value) {
      static_cast<T*>(array)[start[operand] + place * job.strides[operand]] = value;
    };
    switch_key_bytes<Word>(job.key_width, [&]<class T>(T) { write(job.kept_keys, kSortedKeys, static_cast<T>(bits)); });
    if (job.position_width == 4) write(job.positions, kSortedValues, std::int32_t{position});
    else write(job.positions, kSortedValues, std::int64_t{position});
  }
  /// An ordered key has lost a NaN's payload and a zero's sign, so only those elements are read again.
  __device__ __forceinline__ void put_key(int place, Word key, int position) const {
    const bool is_shared = job.codec.tie(key - job.key_step()) == key || job.codec.tie(key + job.key_step()) == key;
    put(place, is_shared ? bits(position) : job.codec.decode(key), position);
  }
  __device__ __forceinline__ void put_item(int place, Item<Word> item) const {
    put_key(place, job.key_of(item), job.position_of(item));
  }

  const Selection<Word>& job;
  std::int64_t number;
  Offsets<4> start;
};

}  // namespace ndops::detail::selecting
