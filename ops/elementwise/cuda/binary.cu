#include "ops/common/cuda/map.cuh"
#include "ops/copy/cuda/transpose.cuh"
#include "ops/elementwise/helpers.hpp"

namespace ndops {

void helpers::binary(Cuda on, elementwise::Binary functor, const Operand& out, const Operand& a, const Operand& b) {
  const Operand left = aligned_with(on, out, a);
  const Operand right = aligned_with(on, out, b);
  elementwise::switch_binary(functor, a.dtype, [&]<class T>(auto f, T) { map<T, T, T>(on, f, out, left, right); });
}

}  // namespace ndops
