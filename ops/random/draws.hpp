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

template <class T>
struct Drawn {
  NDOPS_HOST_DEVICE T operator()(Position position) const {
    const std::int64_t counter = draw.counter != nullptr ? load_integer(draw.counter, draw.counter_dtype, 0) : 0;
    const auto [one, two] = philox(position.offset, counter, draw.seed);
    if constexpr (!Floating<T>) {  // the top 64 bits of a 128-bit fraction times the span, whose bias is under 2^-64
      using Wide = unsigned __int128;
      return static_cast<T>(draw.low +
                            static_cast<std::uint64_t>((Wide{one} * draw.span + (Wide{two} * draw.span >> 64)) >> 64));
    } else if (draw.kind == Draw::Kind::uniform) {
      constexpr int kDigits = sizeof(T) == 8 ? 53 : sizeof(T) == 4 ? 24 : std::same_as<T, float16> ? 11 : 8;
      const T value = convert<T>(std::fma(fraction<kDigits, double>(one), draw.second - draw.first, draw.first));
      return widen(value) < draw.second ? value : convert<T>(draw.first);  // rounding may reach `high`
    } else {                                                               // Box and Muller's transform
      using Real = Widened<T>;
      const Real radius = std::sqrt(-2 * std::log(fraction<63, Real>(one) + Real(0x1p-64)));
      const Real normal = radius * std::cos(Real(6.283185307179586) * fraction<63, Real>(two));
      return convert<T>(static_cast<Real>(draw.first) + static_cast<Real>(draw.second) * normal);
    }
  }

  Draw draw;
};

template <class Backend>
void draw_into(Backend launch, const Operand& out, const Draw& draw) {
  switch_storage(out.dtype, [&]<class T>(T) {
    map<T, Position>(launch, Drawn<T>{draw}, out, positions_in(ShapeInfo(out.shape())));
  });
}

}  // namespace ndops::detail::drawing
