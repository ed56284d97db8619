// What both backends share of finding groups' minima and maxima.
#pragma once

#include "ops/element/key_codec.hpp"
#include "ops/group/helpers.hpp"
#include "shape/loop.hpp"

namespace ndops::detail::grouping {

/// Turns either extreme of any dtype into a maximum of words, of which 0 stands for an empty group.
template <class Word>
class ExtremeWords {
 public:
  ExtremeWords(DType dtype, const Aggregation& how)
      : dtype_(dtype),
        skip_nan_(how.skip_nan),
        codec_(dtype, how.kind == Aggregate::min && !is_floating(dtype)),
        negation_(how.kind == Aggregate::min && is_floating(dtype) ? sign_bit(dtype) : 0),
        infinity_(is_floating(dtype) ? infinity_bits(dtype) : ~Word{0}),
        sign_(sign_bit(dtype)),
        first_word_(is_floating(dtype) ? 1 : 0),
        nan_word_(how.skip_nan ? 0 : ~Word{0}) {}

  NDOPS_HOST_DEVICE Word word_of(Word bits) const {
    const Word word = codec_.encode(bits ^ negation_) + first_word_;
    return (bits & ~sign_) > infinity_ ? nan_word_ : word;
  }
  NDOPS_HOST_DEVICE Word bits_of(Word word) const {
    if (!is_floating(dtype_)) return dtype_ == DType::boolean ? codec_.decode(word) & 1 : codec_.decode(word);
    if (word == ~Word{0} || (word == 0 && skip_nan_)) return sign_ - 1;
    return codec_.decode(word == 0 ? 0 : word - 1) ^ negation_;
  }

 private:
  DType dtype_;
  bool skip_nan_;
  KeyCodec<Word> codec_;
  Word negation_, infinity_, sign_, first_word_, nan_word_;
};

template <class Word>
struct WriteExtreme {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& at, std::int64_t number) const {
    store_bits(out, bytes, at[0], words.bits_of(table[number]));
  }

  ExtremeWords<Word> words;
  const Word* table;
  void* out;
  int bytes;
};

}  // namespace ndops::detail::grouping
