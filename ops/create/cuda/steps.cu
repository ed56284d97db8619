#include "ops/common/cuda/map.cuh"
#include "ops/create/helpers.hpp"

namespace ndops {

void helpers::write_steps(Cuda on, const Operand& out, const Steps& steps) {
  switch_dtype(out.dtype,
               [&]<class T>(T) { map<T, Position>(on, StepAt<T>{steps}, out, positions_in(ShapeInfo(out.shape()))); });
}

}  // namespace ndops
