// Casts by a map.
#include <cmath>

#include "ops/copy/conversion.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/cpu/halves.hpp"
#include "ops/engine/cpu/map.hpp"
#include "ops/engine/tuning.hpp"

namespace ndops::detail {
namespace {

/// To a float that rounds to a 16-bit float as the value itself would: an inexact one is cut towards zero, and made
/// odd.
struct ToOddFloat {
  template <class From>
  float operator()(From value) const {
    if constexpr (std::same_as<From, float> || sizeof(From) <= 2) {
      return static_cast<float>(value);
    } else if constexpr (std::integral<From>) {
      return (*this)(sticky_double(value));
    } else {
      const auto nearest = static_cast<float>(value);
      const double overshoot = std::abs(double{nearest}) - std::abs(value);
      const std::uint32_t cut = std::bit_cast<std::uint32_t>(nearest) - (overshoot > 0 ? 1 : 0);
      return std::bit_cast<float>(cut | (std::abs(overshoot) > 0 ? 1 : 0));
    }
  }
};

template <class To>
struct OneIfNonzero {
  To operator()(std::uint8_t byte) const { return byte != 0 ? 1 : 0; }
};

template <class To, class Functor, class From>
void convert_tile(void* to, const void* from, std::int64_t count) {
  const Functor f;
  if constexpr (HalfFloat<From>) {
    alignas(64) float floats[kTileBytes / sizeof(float)];
    widening_of(dtype_of<From>)(floats, from, count);
    convert_tile<To, Functor, float>(to, floats, count);
  } else {
    map_dense<To, Functor, From>(&f, to, &from, count);
  }
}

}  // namespace

Conversion conversion_to(DType to, DType from) {
  if (is_floating(to) && size_of(to) == 2) to = DType::float32;
  if (to == DType::float32 && widening_of(from) != nullptr) return widening_of(from);
  Conversion conversion = nullptr;
  switch_conversion(to, from, [&]<class To, class From>(To, From) {
    if constexpr (!HalfFloat<To> && (Floating<To> || !Floating<From>)) {
      conversion = from == DType::boolean ? convert_tile<To, OneIfNonzero<To>, std::uint8_t>
                                          : convert_tile<To, ConvertTo<To>, From>;
    }
  });
  return conversion;
}

// The engine turns 16-bit floats to and from floats.
void helpers::cast(Cpu launch, const Operand& target, const Operand& source) {
  switch_conversion(target.dtype, source.dtype, [&]<class To, class From>(To, From) {
    using Functor = std::conditional_t<HalfFloat<To>, ToOddFloat, ConvertTo<To>>;
    map<Widened<To>, Widened<From>>(launch, Functor(), target, source);
  });
}

}  // namespace ndops::detail
