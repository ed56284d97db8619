// The order-preserving map from keys to unsigned words, as radix sorts use.
#pragma once

#include "ops/element/arithmetic.hpp"

namespace ndops::detail {

/// The one key transform: from any dtype and either direction to unsigned words that sort in rising order.
///
/// Everything is set at run time, so one kernel serves all the dtypes that fit its Word. A narrow key lies in the
/// word's top bits. The default transform changes nothing.
template <class Word>
class KeyCodec {
 public:
  static constexpr int kWordBits = 8 * sizeof(Word);

  KeyCodec() = default;
  KeyCodec(DType dtype, bool descending) : spare_bits_(kWordBits - 8 * size_of(dtype)) {
    const auto aligned = [&](std::uint64_t bits) { return static_cast<Word>(bits << spare_bits_); };
    const bool has_sign = is_floating(dtype) || is_signed_integer(dtype);
    flip_ = aligned((has_sign ? sign_bit(dtype) : 0) ^ (descending ? all_bits(dtype) : 0));
    if (!is_floating(dtype)) return;

    // Negative floats run backwards. The bias then wraps the NaNs that have a sign round to join the others.
    magnitude_ = aligned(sign_bit(dtype) - 1);
    const Word mantissa = magnitude_ ^ aligned(infinity_bits(dtype));
    bias_ = descending ? mantissa : -mantissa;
    (descending ? lowest_ : highest_) = encode(infinity_bits(dtype) + 1);
    minus_zero_ = encode(sign_bit(dtype));
    plus_zero_ = encode(0);
  }

  /// The same transform, under which only identical keys tie. A sort that carries nothing uses it.
  KeyCodec without_ties() const {
    KeyCodec codec = *this;
    codec.minus_zero_ = codec.plus_zero_ = codec.lowest_ = 0;
    codec.highest_ = ~Word{0};
    return codec;
  }

  /// How far a key is shifted. Kernels use 64-bit words only for 64-bit keys.
  NDOPS_HOST_DEVICE int spare_bits() const {
#ifdef __CUDA_ARCH__
    if (sizeof(Word) == 8) return 0;
#endif
    return spare_bits_;
  }
  NDOPS_HOST_DEVICE int key_bits() const { return kWordBits - spare_bits(); }

  /// A bijection, so a sort of encoded keys keeps their bits.
  NDOPS_HOST_DEVICE Word encode(Word bits) const {
    const Word word = bits << spare_bits();
    return (word ^ (sign_fill(word) & magnitude_) ^ flip_) + bias_;
  }
  NDOPS_HOST_DEVICE Word decode(Word key) const {
    const Word word = (key - bias_) ^ flip_;
    return (word ^ (sign_fill(word) & magnitude_)) >> spare_bits();
  }

  /// Makes the keys that tie equal: all NaNs, and the two zeros. It keeps their order.
  NDOPS_HOST_DEVICE Word tie(Word key) const {
    key = key == minus_zero_ ? plus_zero_ : key;
    key = key < lowest_ ? lowest_ : key;
    return key > highest_ ? highest_ : key;
  }
  /// The word by which an element is compared: encoded, and then tied.
  NDOPS_HOST_DEVICE Word ordered_key(Word bits) const { return tie(encode(bits)); }

  /// For a rising codec, the lowest and the highest of the keys that tie with one.
  NDOPS_HOST_DEVICE Word first_tied(Word key) const { return tie(key) == plus_zero_ ? minus_zero_ : tie(key); }
  NDOPS_HOST_DEVICE Word last_tied(Word key) const { return key >= highest_ ? ~Word{0} : tie(key); }

 private:
  NDOPS_HOST_DEVICE static Word sign_fill(Word word) {
    return static_cast<Word>(static_cast<std::make_signed_t<Word>>(word) >> (kWordBits - 1));
  }

  int spare_bits_ = 0;
  Word magnitude_ = 0, flip_ = 0, bias_ = 0;
  Word minus_zero_ = 0, plus_zero_ = 0, lowest_ = 0, highest_ = ~Word{0};
};

/// In rising order, only NaNs have higher keys.
template <class Word>
Word highest_number_key(DType dtype) {
  return is_floating(dtype) ? KeyCodec<Word>(dtype, false).encode(infinity_bits(dtype)) : ~Word{0};
}

/// Calls `f(Word{})` with the narrower word that holds a key of `dtype`.
template <class F>
decltype(auto) switch_word(DType dtype, F f) {
  return size_of(dtype) == 8 ? f(std::uint64_t{}) : f(std::uint32_t{});
}

}  // namespace ndops::detail
