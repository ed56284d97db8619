#include "ops/common/cpu/map.hpp"
#include "ops/random/draws.hpp"

namespace ndops {

void helpers::draw(Cpu on, const Operand& out, const Draw& draw) { drawing::draw_into(on, out, draw); }

}  // namespace ndops
