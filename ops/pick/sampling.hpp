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
  NDOPS_HOST_DEVICE Widened<T> logit_of(Word key) const {
    return value_of(static_cast<Bits>(codec.decode(key << kSpareBits)));
  }
  NDOPS_HOST_DEVICE static Widened<T> value_of(Bits bits) { return convert<Widened<T>>(std::bit_cast<T>(bits)); }
  NDOPS_HOST_DEVICE Mass weight_of(double logit, double best) const {
    const double gap = logit - best;
    return static_cast<Mass>(gap == 0 ? unit : unit * std::exp(static_cast<Widened<T>>(gap * coldness)));
  }

  NDOPS_HOST_DEVICE static Level<Word> top_level() { return {0, kKeyBits - kDigitBits, kDigitBits}; }

  /// The radix select behind `logit_at`. `passes` must have weighed the top level:
  ///   weigh(is_top, level)      makes a histogram of mass by a level's digit. The top one lasts.
  ///   choose(is_top, target)    a Passing in a histogram
  template <class Passes>
  NDOPS_HOST_DEVICE Widened<T> descend(Passes& passes, Mass& target) const {
    Level<Word> level = top_level();
    for (bool is_top = true;; is_top = false) {
      const Passing passing = passes.choose(is_top, target);
      target -= passing.before;
      const Word prefix = level.prefix | static_cast<Word>(passing.digit) << level.shift;
      if (level.shift == 0) return logit_of(prefix);
      const int bits = level.shift < kDigitBits ? level.shift : kDigitBits;
      level = {prefix, level.shift - bits, bits};
      passes.weigh(false, level);
    }
  }

  /// Returns -1 for a row with nothing to draw. `passes` reads the row:
  ///   find_best()                 its best logit, which it keeps for the weights
  ///   find_total()                its mass
  ///   logit_at(target)            where the running mass passes `target`, which it reduces by the mass before that
  ///   position_of(logit, count)   where a logit comes after `count` others like it
  template <class Passes>
  NDOPS_HOST_DEVICE std::int64_t draw(Passes& passes, std::int64_t row) const {
    const double best = passes.find_best(), share = load_value<double>(draws, draws_dtype, row);
    if (!std::isfinite(best) || !(share >= 0 && share < 1)) return -1;
    Mass kept = passes.find_total();
    // The first round finds the last token that top_p keeps, and the second the one that is drawn.
    for (bool is_drawing = top_p >= 1;; is_drawing = true) {
      const double mass = (is_drawing ? share : top_p) * static_cast<double>(kept);
      const Mass target = std::min(
          static_cast<Mass>(is_drawing ? mass : std::fmax(std::ceil(mass), 1.0)) - (is_drawing ? 0 : 1), kept - 1);
      Mass within = target;
      const Widened<T> logit = passes.logit_at(within);
      const Mass weight = weight_of(logit, best);
      if (is_drawing) return passes.position_of(logit, static_cast<std::int64_t>(within / weight));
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
