#pragma once

#include "ops/search/helpers.hpp"

namespace ndops {

/// ismax in one pass, for short TADs of narrow elements. Returns false, having done nothing, for any others.
bool mark_in_tiles(Cuda on, const Operand& out, const Operand& x, AxisSet axes);

}  // namespace ndops
