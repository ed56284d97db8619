#include "ops/common/cuda/map.cuh"
#include "ops/common/cuda/reduce.cuh"
#include "ops/reduce/cuda/softmax_rows.cuh"
#include "ops/reduce/moments.hpp"
#include "ops/reduce/normalise.hpp"

namespace ndops {

using namespace reducers;

void helpers::reduce_moment(Cuda on, const Reduction& job, Moment kind, std::int64_t ddof) {
  reducers::reduce_moment<OnGpu, Widened>(on, job, kind, ddof);
}

void helpers::softmax(Cuda on, const Operand& out, const Operand& x, int axis, bool logarithm) {
  switch_floating(x.dtype, [&]<class T>(T) {
    if (normalise_rows<T>(on, out, x, axis, logarithm)) return;
    normalise_in_two_steps<T, Widened<T>>(on, out, x, axis, logarithm);
  });
}

}  // namespace ndops
