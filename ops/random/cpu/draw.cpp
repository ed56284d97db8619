// Philox, the counter-based generator, as a map over positions.
#include "ops/engine/cpu/map.hpp"
#include "ops/engine/position.hpp"
#include "ops/random/draws.hpp"

namespace ndops::detail {

void helpers::draw(Cpu launch, const Operand& out, const Draw& draw) {
  drawing::switch_distribution(out.dtype, draw, [&]<class T>(T, auto distribution) {
    const auto element_at = [distribution, counter = drawing::counter_of(draw), seed = draw.seed](Position position) {
      return distribution(drawing::philox(position.offset, counter, seed));
    };
    map<T, Position>(launch, element_at, out, positions_in(ShapeInfo(out.shape())));
  });
}

}  // namespace ndops::detail
