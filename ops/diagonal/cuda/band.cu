// Triangles and bands, as a map over positions.
#include <ndops/type_switch.hpp>

#include "ops/diagonal/helpers.hpp"
#include "ops/engine/cuda/map.cuh"

namespace ndops::detail {

void helpers::keep_band(Cuda launch, const Operand& out, const Operand& x, Band band) {
  switch_width(x.dtype, [&]<class T>(T) { map<T, T, Position>(launch, band, out, x, diagonal_numbers(x.shape())); });
}

}  // namespace ndops::detail
