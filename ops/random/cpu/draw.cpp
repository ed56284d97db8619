// Philox, the counter-based generator, as a map over positions.
#include "ops/engine/cpu/map.hpp"
#include "ops/random/draws.hpp"

namespace ndops::detail {

void helpers::draw(Cpu launch, const Operand& out, const Draw& draw) { drawing::draw_into(launch, out, draw); }

}  // namespace ndops::detail
