#include "ops/common/cpu/map.hpp"
#include "ops/create/helpers.hpp"

namespace ndops {

void helpers::write_steps(Cpu on, const Operand& out, const Steps& steps) {
  switch_dtype(out.dtype,
               [&]<class T>(T) { map<T, Position>(on, StepAt<T>{steps}, out, positions_in(ShapeInfo(out.shape()))); });
}

}  // namespace ndops
