#include <ndops/type_switch.hpp>

#include "ops/diagonal/helpers.hpp"
#include "ops/engine/cpu/map.hpp"

namespace ndops::detail {

void helpers::keep_band(Cpu launch, const Operand& out, const Operand& x, Band band) {
  switch_width(x.dtype, [&]<class T>(T) { map<T, T, Position>(launch, band, out, x, diagonal_numbers(x.shape())); });
}

}  // namespace ndops::detail
