// Rewrites of floats' bits, in the form that both backends share.
#pragma once

#include "ops/element/arithmetic.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/map.hpp"

namespace ndops::detail::copying {

template <class Bits>
struct Replace {
  NDOPS_HOST_DEVICE Bits operator()(Bits x) const {
    const auto magnitude = static_cast<Bits>(x & ~sign);
    const Bits if_infinite = magnitude == x ? plus_infinity : minus_infinity;
    return magnitude < infinity ? static_cast<Bits>(x ^ flip) : magnitude == infinity ? if_infinite : nan;
  }

  Bits sign, infinity, flip, nan, plus_infinity, minus_infinity;
};

template <class Backend>
void replace(Backend launch, const Operand& out, const Operand& x, const helpers::Replacements& with) {
  const auto run = [&]<class Bits>(Bits) {
    const auto bits = [](std::uint64_t value) { return static_cast<Bits>(value); };
    const Replace<Bits> f{
        bits(sign_bit(x.dtype)), bits(infinity_bits(x.dtype)), bits(with.negates ? sign_bit(x.dtype) : 0),
        bits(with.nan),          bits(with.plus_infinity),     bits(with.minus_infinity)};
    const auto as_bits = [](const Operand& array) { return Operand{{dtype_of<Bits>, array.layout}, array.data}; };
    map<Bits, Bits>(launch, f, as_bits(out), as_bits(x));
  };
  size_of(x.dtype) == 2 ? run(std::uint16_t{}) : size_of(x.dtype) == 4 ? run(std::uint32_t{}) : run(std::uint64_t{});
}

}  // namespace ndops::detail::copying
