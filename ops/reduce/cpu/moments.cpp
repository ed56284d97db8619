#include "ops/reduce/moments.hpp"

#include "ops/common/cpu/map.hpp"
#include "ops/common/cpu/reduce.hpp"
#include "ops/reduce/normalise.hpp"

namespace ndops {

using namespace reducers;

void helpers::reduce_moment(Cpu on, const Reduction& job, Moment kind, std::int64_t ddof) {
  reducers::reduce_moment<OnCpu>(on, job, kind, ddof);
}

void helpers::softmax(Cpu on, const Operand& out, const Operand& x, int axis, bool logarithm) {
  switch_floating(x.dtype, [&]<class T>(T) { normalise_in_two_steps<T, OnCpu<T>>(on, out, x, axis, logarithm); });
}

}  // namespace ndops
