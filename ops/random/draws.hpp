// Philox's constants, and the distributions, for either backend.
#pragma once

#include <array>
#include <cmath>

#include "ops/element/access.hpp"
#include "ops/element/storage_switch.hpp"
#include "ops/random/helpers.hpp"

namespace ndops::detail::drawing {

// Each element comes from a block of Philox4x32-10 of (position, counter), keyed by the seed. Those bits are part of
// what ndops promises.
using Block = std::array<std::uint64_t, 2>;
inline constexpr std::uint32_t kRounds = 10, kFirstFactor = 0xD2511F53, kSecondFactor = 0xCD9E8D57;

NDOPS_HOST_DEVICE std::array<std::uint32_t, 2> round_keys(std::uint64_t seed, std::uint32_t round) {
  return {static_cast<std::uint32_t>(seed) + round * 0x9E3779B9,
          static_cast<std::uint32_t>(seed >> 32) + round * 0xBB67AE85};
}

/// From 0 up to 1, in steps of 2^-Bits.
template <int Bits, class Real>
NDOPS_HOST_DEVICE Real fraction(std::uint64_t word) {
  return static_cast<Real>(word >> (64 - Bits)) / static_cast<Real>(std::uint64_t{1} << Bits);
}

NDOPS_HOST_DEVICE std::uint64_t counter_of(const Draw& draw) {
  return draw.counter != nullptr ? load_value<std::int64_t>(draw.counter, draw.counter_dtype, 0) : 0;
}

// A distribution turns a block into an element. With a functor for each, the compiler drops the words of the last
// rounds that it does not use.

/// The top 64 bits of a 128-bit fraction times the span, whose bias is under 2^-64.
template <class T>
struct Integers {
  NDOPS_HOST_DEVICE T operator()(const Block& block) const {
    using Wide = unsigned __int128;
    const auto [one, two] = block;
    return static_cast<T>(low + static_cast<std::uint64_t>((Wide{one} * span + (Wide{two} * span >> 64)) >> 64));
  }

  std::uint64_t low, span;
};

template <class T>
struct Uniform {
  using Real = Widened<T>;
  static constexpr int kDigits = sizeof(T) == 8 ? 53 : sizeof(T) == 4 ? 24 : std::same_as<T, float16> ? 11 : 8;

  explicit Uniform(const Draw& draw)
      : start(draw.first),
        width(draw.second - draw.first),
        low(convert<T>(draw.first)),
        high(static_cast<Real>(draw.second)) {}

  NDOPS_HOST_DEVICE T operator()(const Block& block) const {
    const T value = convert<T>(std::fma(exact_fraction(block[0]), width, start));
    return widen(value) < high ? value : low;  // rounding may reach `high`
  }

  /// Putting the bits below the point of 1.0 spares a conversion, at which the GPU is slow.
  NDOPS_HOST_DEVICE static double exact_fraction(std::uint64_t word) {
    if constexpr (kDigits > 52) return fraction<kDigits, double>(word);
    else return std::bit_cast<double>(std::bit_cast<std::uint64_t>(1.0) | word >> (64 - kDigits) << (52 - kDigits)) - 1;
  }

  double start, width;
  T low;
  Real high;
};

/// Box and Muller's transform.
template <class T>
struct Normal {
  using Real = Widened<T>;

  NDOPS_HOST_DEVICE T operator()(const Block& block) const {
    const Real radius = std::sqrt(-2 * std::log(fraction<63, Real>(block[0]) + Real(0x1p-64)));
    const Real normal = radius * std::cos(Real(6.283185307179586) * fraction<63, Real>(block[1]));
    return convert<T>(mean + stdev * normal);
  }

  Real mean, stdev;
};

/// Calls `f(T{}, distribution)`, with the type in which `dtype` is stored.
template <class F>
void switch_distribution(DType dtype, const Draw& draw, const F& f) {
  switch_storage(dtype, [&]<class T>(T element) {
    if constexpr (!Floating<T>) f(element, Integers<T>{draw.low, draw.span});
    else if (draw.kind == Draw::Kind::uniform) f(element, Uniform<T>(draw));
    else f(element, Normal<T>{static_cast<Widened<T>>(draw.first), static_cast<Widened<T>>(draw.second)});
  });
}

}  // namespace ndops::detail::drawing
