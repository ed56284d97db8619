#include <ndops/type_switch.hpp>

#include "ops/common/cuda/map.cuh"
#include "ops/copy/helpers.hpp"
#include "ops/matrix/helpers.hpp"

namespace ndops {

void helpers::keep_band(Cuda on, const Operand& out, const Operand& x, Band band) {
  const Operand aligned = aligned_with(on, out, x);
  switch_width(x.dtype, [&]<class T>(T) { map<T, T, Position>(on, band, out, aligned, diagonal_numbers(x.shape())); });
}

}  // namespace ndops
