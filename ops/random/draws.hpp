// From a position to a random element, for either backend.
#pragma once

#include <array>
#include <cmath>

#include "ops/element/storage_switch.hpp"
#include "ops/engine/indices.hpp"
#include "ops/engine/map.hpp"
#include "ops/engine/position.hpp"
#include "ops/random/helpers.hpp"

namespace ndops::detail::drawing {

/// Philox4x32-10 of (position, counter), keyed by the seed. Its results are part of what ndops promises.
NDOPS_HOST_DEVICE std::array<std::uint64_t, 2> philox(std::uint64_t position, std::uint64_t counter,
                                                      std::uint64_t seed) {
  using Word = std::uint32_t;
  Word a = Word(position), b = Word(position >> 32), c = Word(counter), d = Word(counter >> 32);
  for (Word round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * a, second = std::uint64_t{0xCD9E8D57} * c;
    a = Word(second >> 32) ^ b ^ (Word(seed) + round * 0x9E3779B9);
    b = Word(second);
    c = Word(first >> 32) ^ d ^ (Word(seed >> 32) + round * 0xBB67AE85);
    d = Word(first);
  }
  return {std::uint64_t{b} << 32 | a, std::uint64_t{d} << 32 | c};
}

/// From 0 up to 1, in steps of 2^-Bits.
template <int Bits, class Real>
NDOPS_HOST_DEVICE Real fraction(std::uint64_t word) {
  return static_cast<Real>(word >> (64 - Bits)) / static_cast<Real>(std::uint64_t{1} << Bits);
}

/// A functor for each kind of draw lets the compiler drop the words of the last rounds that it does not use.
struct Generator {
  NDOPS_HOST_DEVICE std::array<std::uint64_t, 2> words_at(Position position) const {
    const std::int64_t counter =
        draw.counter != nullptr ? load_value<std::int64_t>(draw.counter, draw.counter_dtype, 0) : 0;
    return philox(position.offset, counter, draw.seed);
  }

  Draw draw;
};

/// The top 64 bits of a 128-bit fraction times the span, whose bias is under 2^-64.
template <class T>
struct Integers : Generator {
  NDOPS_HOST_DEVICE T operator()(Position position) const {
    using Wide = unsigned __int128;
    const auto [one, two] = words_at(position);
    return static_cast<T>(draw.low +
                          static_cast<std::uint64_t>((Wide{one} * draw.span + (Wide{two} * draw.span >> 64)) >> 64));
  }
};

template <class T>
struct Uniform : Generator {
  using Real = Widened<T>;
  static constexpr int kDigits = sizeof(T) == 8 ? 53 : sizeof(T) == 4 ? 24 : std::same_as<T, float16> ? 11 : 8;

  explicit Uniform(const Draw& given)
      : Generator{given}, low(convert<T>(given.first)), high(static_cast<Real>(given.second)) {}

  NDOPS_HOST_DEVICE T operator()(Position position) const {
    const T value = convert<T>(std::fma(exact_fraction(words_at(position)[0]), draw.second - draw.first, draw.first));
    return widen(value) < high ? value : low;  // rounding may reach `high`
  }

  /// Putting the bits below the point of 1.0 spares a conversion, at which the GPU is slow.
  NDOPS_HOST_DEVICE static double exact_fraction(std::uint64_t word) {
    if constexpr (kDigits > 52) return fraction<kDigits, double>(word);
    else return std::bit_cast<double>(std::bit_cast<std::uint64_t>(1.0) | word >> (64 - kDigits) << (52 - kDigits)) - 1;
  }

  T low;
  Real high;
};

/// Box and Muller's transform.
template <class T>
struct Normal : Generator {
  NDOPS_HOST_DEVICE T operator()(Position position) const {
    using Real = Widened<T>;
    const auto [one, two] = words_at(position);
    const Real radius = std::sqrt(-2 * std::log(fraction<63, Real>(one) + Real(0x1p-64)));
    const Real normal = radius * std::cos(Real(6.283185307179586) * fraction<63, Real>(two));
    return convert<T>(static_cast<Real>(draw.first) + static_cast<Real>(draw.second) * normal);
  }
};

template <class Backend>
void draw_into(Backend launch, const Operand& out, const Draw& draw) {
  switch_storage(out.dtype, [&]<class T>(T) {
    const auto run = [&](auto f) { map<T, Position>(launch, f, out, positions_in(ShapeInfo(out.shape()))); };
    if constexpr (!Floating<T>) run(Integers<T>{{draw}});
    else if (draw.kind == Draw::Kind::uniform) run(Uniform<T>(draw));
    else run(Normal<T>{{draw}});
  });
}

}  // namespace ndops::detail::drawing
