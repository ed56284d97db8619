// Every sort is one of unsigned words, which vqsort does. A packing makes a word of each element, and takes the sorted
// words apart again.
#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <ndops/type_switch.hpp>

#include "ops/element/key_codec.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/sort/rows.hpp"

namespace ndops::detail::sorting {

template <class Word>
void sort_words(Word* words, std::int64_t count) {
  hwy::VQSort(words, static_cast<std::size_t>(count), hwy::SortAscending());
}

/// Where a row starts in each SortOperand. Its elements are dense.
using RowStart = Offsets<4>;

template <class T>
using CodecFor = KeyCodec<Wrapping<T>>;

/// For a sort of keys alone: the encoded key.
template <class T>
class KeyPacking {
 public:
  using Word = std::conditional_t<sizeof(T) == 1, std::uint16_t, T>;

  explicit KeyPacking(const SortJob& job) : job_(job), codec_(job.keys.dtype, job.descending) {}

  void pack(const RowStart& row, std::int64_t first, std::int64_t count, Word* words) const {
    vectorised([=, codec = codec_, keys = job_.keys.as<const T>() + row[kKeys] + first] {
      for (std::int64_t i = 0; i < count; ++i) words[i] = static_cast<Word>(codec.encode(keys[i]) >> kSpareBits);
    });
  }
  /// Writes the results from number `first` on.
  void unpack(const RowStart& row, std::int64_t first, std::int64_t count, const Word* words) const {
    vectorised([=, codec = codec_, out = job_.sorted_keys->as<T>() + row[kSortedKeys] + first] {
      for (std::int64_t i = 0; i < count; ++i)
        out[i] = static_cast<T>(codec.decode(Wrapping<T>{words[i]} << kSpareBits));
    });
  }

 private:
  static constexpr int kSpareBits = 8 * (sizeof(Wrapping<T>) - sizeof(T));

  const SortJob& job_;
  CodecFor<T> codec_;
};

/// An ordered key above its position, so that no two are equal and ties keep their order. The outputs are not the
/// inputs.
template <class T, class PairWord>
class PairPacking {
 public:
  using Key = T;
  using Word = PairWord;
  using OrderedKey = Wrapping<T>;
  static constexpr int kPositionBits = sizeof(Word) == 16 ? 64 : 8 * (sizeof(Word) - sizeof(T));

  explicit PairPacking(const SortJob& job) : job_(job), codec_(job.keys.dtype, job.descending) {}

  const CodecFor<T>& codec() const { return codec_; }
  const T* keys(const RowStart& row) const { return job_.keys.as<const T>() + row[kKeys]; }

  static Word word_of(OrderedKey key, std::int64_t position) {
    if constexpr (sizeof(Word) == 16) return {static_cast<std::uint64_t>(position), key};
    else return Word{key} << 8 * (sizeof(Word) - sizeof(OrderedKey)) | static_cast<Word>(position);
  }
  static std::uint64_t position_in(Word word) {
    if constexpr (sizeof(Word) == 16) return word.lo;
    else return word & ((Word{1} << kPositionBits) - 1);
  }

  void pack(const RowStart& row, std::int64_t first, std::int64_t count, Word* words) const {
    vectorised([=, codec = codec_, from = keys(row) + first] {
      for (std::int64_t i = 0; i < count; ++i) words[i] = word_of(codec.ordered_key(from[i]), first + i);
    });
  }

  void unpack(const RowStart& row, std::int64_t first, std::int64_t count, const Word* words) const {
    const auto write = [=](auto* out, auto element_at) {
      for (std::int64_t i = 0; i < count; ++i) out[first + i] = element_at(position_in(words[i]));
    };
    if (job_.sorted_keys != nullptr) {
      write(job_.sorted_keys->as<T>() + row[kSortedKeys], [from = keys(row)](std::uint64_t i) { return from[i]; });
    }
    switch_width(job_.sorted_values->dtype, [&]<class V>(V) {
      V* out = job_.sorted_values->as<V>() + row[kSortedValues];
      if (job_.values == nullptr) return write(out, [](std::uint64_t i) { return static_cast<V>(i); });
      write(out, [from = job_.values->as<const V>() + row[kValues]](std::uint64_t i) { return from[i]; });
    });
  }

 private:
  const SortJob& job_;
  CodecFor<T> codec_;
};

/// Calls `f` with the narrowest PairPacking for a job.
template <class F>
void switch_pair_packing(const SortJob& job, F f) {
  const int bits = 8 * size_of(job.keys.dtype) + ceil_log2(job.length());
  switch_width(job.keys.dtype, [&]<class T>(T) {
    if constexpr (sizeof(T) <= 2) {
      if (bits <= 32) return f(PairPacking<T, std::uint32_t>(job));
    }
    if constexpr (sizeof(T) <= 4) {
      if (bits <= 64) return f(PairPacking<T, std::uint64_t>(job));
    }
    f(PairPacking<T, hwy::uint128_t>(job));
  });
}

}  // namespace ndops::detail::sorting
