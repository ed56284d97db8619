// Chooses how to run softmax: a block for each long dense row, tiles of short rows, or else a reduction and a map.
#include <ndops/type_switch.hpp>

#include "ops/normalize/cuda/softmax_rows.cuh"
#include "ops/normalize/cuda/softmax_tiles.cuh"

namespace ndops::detail {

void helpers::softmax(Cuda launch, const Operand& out, const Operand& x, int axis, bool logarithm) {
  switch_floating(x.dtype, [&]<class T>(T) {
    if (normalizing::softmax_by_rows<T>(launch, out, x, axis, logarithm)) return;
    if (normalizing::softmax_by_tiles<T>(launch, out, x, axis, logarithm)) return;
    normalizing::softmax_in_two_steps<T, Widened<T>>(launch, out, x, axis, logarithm);
  });
}

}  // namespace ndops::detail
