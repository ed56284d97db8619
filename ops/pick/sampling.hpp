// Sampling without a sort, by a radix select on mass. Both backends share it.
//
// A token's weight is its probability over the best one's, in fixed point, so sums of weights are exact in any order.
// To find where the running mass passes a target, each pass weighs the keys by one more digit. That ends at one key,
// whose tokens all weigh the same, so a division tells which of them it is.
#pragma once

#include <algorithm>
#include <cmath>

#include "ops/element/access.hpp"
#include "ops/element/key_codec.hpp"
#include "ops/pick/helpers.hpp"

namespace ndops::detail::picking {

using Mass = unsigned long long;
inline constexpr int kDigitBits = 11, kDigits = 1 << kDigitBits;

/// The digit at which a running mass passes a target, and the mass before it.
struct Passing {
  int digit;
  Mass before;
};

/// The keys that agree with `prefix` above a digit of `bits`, which is `shift` from their end.
template <class Word>
struct Level {
  NDOPS_HOST_DEVICE bool covers(Word key) const { return (key ^ prefix) >> shift >> bits == 0; }
  NDOPS_HOST_DEVICE int digit_of(Word key) const { return static_cast<int>(key >> shift) & ((1 << bits) - 1); }

  Word prefix;
  int shift, bits;
};

template <class T>
struct Sampler {
  using Bits = UnsignedOfSize<sizeof(T)>;
  using Word = Wrapping<Bits>;
  static constexpr int kKeyBits = 8 * sizeof(T), kSpareBits = 8 * sizeof(Word) - kKeyBits;

  Sampler(Launch& launch, const SampleJob& job)
      : logits(job.logits.as<Bits>()),
        length(job.logits.layout.extent(1)),
        pitch(job.logits.layout.stride(0)),
        tokens(job.tokens),
        draws(job.draws.data),
        draws_dtype(job.draws.dtype),
        out(job.out.as<std::int64_t>()),
        codec(job.logits.dtype, true),
        coldness(1 / job.temperature),
        top_p(job.top_p),
        unit(static_cast<Widened<T>>(std::ldexp(1.0, 62 - ceil_log2(length)))),
        report(launch.fault_report("each draw must be in [0, 1), and each row of 'logits' must have a finite "
                                   "maximum, but row {value} breaks that")) {}

  /// The best logit has the lowest key.
  NDOPS_HOST_DEVICE Word key_of(Bits bits) const { return codec.ordered_key(bits) >> kSpareBits; }
  NDOPS_HOST_DEVICE double logit_of(Word key) const {
    return convert<double>(std::bit_cast<T>(static_cast<Bits>(codec.decode(key << kSpareBits))));
  }
  NDOPS_HOST_DEVICE Mass weight_of(Word key, double best) const {
    const double gap = logit_of(key) - best;
    return static_cast<Mass>(gap == 0 ? unit : unit * std::exp(static_cast<Widened<T>>(gap * coldness)));
  }

  /// The key at which the running mass passes `target`, which is then reduced by the mass before that key.
  template <class Passes>
  NDOPS_HOST_DEVICE Word descend(Passes& passes, Mass& target) const {
    Level<Word> level{0, kKeyBits - kDigitBits, kDigitBits};
    for (bool is_top = true;; is_top = false) {
      const Passing passing = passes.choose(is_top, target);
      target -= passing.before;
      const Word prefix = level.prefix | static_cast<Word>(passing.digit) << level.shift;
      if (level.shift == 0) return prefix;
      const int bits = level.shift < kDigitBits ? level.shift : kDigitBits;
      level = {prefix, level.shift - bits, bits};
      passes.weigh(false, level);
    }
  }

  /// Returns -1 for a row with nothing to draw. `passes` reads the row:
  ///   find_best()               its best logit, which it keeps for the weights
  ///   weigh(is_top, level)      makes a histogram of mass by a level's digit. The top one lasts.
  ///   total()                   the top histogram's mass
  ///   choose(is_top, target)    a Passing in a histogram
  ///   position_of(key, count)   where a key comes after `count` others like it
  template <class Passes>
  NDOPS_HOST_DEVICE std::int64_t draw(Passes& passes, std::int64_t row) const {
    const double best = passes.find_best(), share = load_value<double>(draws, draws_dtype, row);
    if (!std::isfinite(best) || !(share >= 0 && share < 1)) return -1;
    passes.weigh(true, Level<Word>{0, kKeyBits - kDigitBits, kDigitBits});
    Mass kept = passes.total();
    // The first round finds the last token that top_p keeps, and the second the one that is drawn.
    for (bool is_drawing = top_p >= 1;; is_drawing = true) {
      const double mass = (is_drawing ? share : top_p) * static_cast<double>(kept);
      const Mass target = std::min(
          static_cast<Mass>(is_drawing ? mass : std::fmax(std::ceil(mass), 1.0)) - (is_drawing ? 0 : 1), kept - 1);
      Mass within = target;
      const Word key = descend(passes, within);
      const Mass weight = weight_of(key, best);
      if (is_drawing) return passes.position_of(key, static_cast<std::int64_t>(within / weight));
      kept = target - within % weight + weight;
    }
  }

  NDOPS_HOST_DEVICE void write(std::int64_t row, std::int64_t position) const {
    out[row] = position < 0 ? 0 : tokens != nullptr ? tokens[row * length + position] : position;
  }

  const Bits* logits;
  std::int64_t length, pitch;
  const std::int64_t* tokens;
  const void* draws;
  DType draws_dtype;
  std::int64_t* out;
  KeyCodec<Word> codec;
  double coldness, top_p;
  /// The best token's weight, with which no sum overflows.
  Widened<T> unit;
  FaultReport report;
};

}  // namespace ndops::detail::picking
