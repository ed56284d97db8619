#include "ops/create/helpers.hpp"
#include "ops/engine/cpu/map.hpp"

namespace ndops::detail {

void helpers::write_steps(Cpu launch, const Operand& out, const Steps& steps) {
  switch_dtype(out.dtype, [&]<class T>(T) {
    map<T, Position>(launch, StepAt<T>{steps}, out, positions_in(ShapeInfo(out.shape())));
  });
}

}  // namespace ndops::detail
