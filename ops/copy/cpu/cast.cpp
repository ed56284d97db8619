// Casts by a map.
#include <cmath>

#include "ops/copy/conversion.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/cpu/map.hpp"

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

}  // namespace

// The engine turns 16-bit floats to and from floats.
void helpers::cast(Cpu launch, const Operand& target, const Operand& source) {
  switch_conversion(target.dtype, source.dtype, [&]<class To, class From>(To, From) {
    using Functor = std::conditional_t<HalfFloat<To>, ToOddFloat, ConvertTo<To>>;
    map<Widened<To>, Widened<From>>(launch, Functor(), target, source);
  });
}

}  // namespace ndops::detail
