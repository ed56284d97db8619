#pragma once

#include "ops/search/helpers.hpp"

namespace ndops::detail {

/// ismax in one pass, for short TADs of narrow elements. Returns false, having done nothing, for any others.
bool mark_in_tiles(Cuda launch, const Operand& out, const Operand& x, AxisSet axes);

}  // namespace ndops::detail
