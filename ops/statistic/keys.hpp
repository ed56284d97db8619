// The keys that elements are sorted or counted by, in the form that both backends share.
#pragma once

#include "ops/element/key_codec.hpp"
#include "ops/engine/visit.hpp"
#include "ops/statistic/helpers.hpp"

namespace ndops::detail::statistic {

template <class Word>
struct AppendKey {
  NDOPS_HOST_DEVICE void operator()(const Offsets<2>& at, std::int64_t /*number*/) const {
    const std::uint64_t key =
        codec.ordered_key(static_cast<Word>(load_bits(keys, key_width, at[1]))) >> codec.spare_bits();
    store_bits(words, word_width, at[0],
               is_first ? key : load_bits(words, word_width, at[0]) << codec.key_bits() | key);
  }

  KeyCodec<Word> codec;
  const void* keys;
  void* words;
  int key_width, word_width;
  bool is_first;
};

template <class Backend>
void append_keys(Backend launch, const Operand& words, const Operand& keys, bool descending, bool is_first) {
  switch_word(keys.dtype, [&]<class Word>(Word) {
    visit_all(
        launch, loop_over(words.layout, keys.layout).merged(),
        AppendKey<Word>{
            {keys.dtype, descending}, keys.data, words.data, size_of(keys.dtype), size_of(words.dtype), is_first});
  });
}

struct FindBin {
  NDOPS_HOST_DEVICE void operator()(const Offsets<2>& at, std::int64_t /*number*/) const {
    store_bits(numbers, width, at[0], bins(load_double(x, dtype, at[1])));
  }

  EvenBins bins;
  const void* x;
  DType dtype;
  void* numbers;
  int width;
};

template <class Backend>
void find_bins(Backend launch, const Operand& numbers, const Operand& x, const EvenBins& bins) {
  visit_all(launch, loop_over(numbers.layout, x.layout).merged(),
            FindBin{bins, x.data, x.dtype, numbers.data, size_of(numbers.dtype)});
}

}  // namespace ndops::detail::statistic
