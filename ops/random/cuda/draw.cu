#include "ops/common/cuda/map.cuh"
#include "ops/random/draws.hpp"

namespace ndops {

void helpers::draw(Cuda on, const Operand& out, const Draw& draw) { drawing::draw_into(on, out, draw); }

}  // namespace ndops
