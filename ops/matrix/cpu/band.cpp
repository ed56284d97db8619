#include <ndops/type_switch.hpp>

#include "ops/common/cpu/map.hpp"
#include "ops/matrix/helpers.hpp"

namespace ndops {

void helpers::keep_band(Cpu on, const Operand& out, const Operand& x, Band band) {
  switch_width(x.dtype, [&]<class T>(T) { map<T, T, Position>(on, band, out, x, diagonal_numbers(x.shape())); });
}

}  // namespace ndops
