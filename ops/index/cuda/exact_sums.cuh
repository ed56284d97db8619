// scatter_add of narrow slices, by exact accumulators.
#pragma once

#include "ops/engine/indices.hpp"

namespace ndops::detail::indexing {

/// Does what `helpers::scatter_add` does. Returns false, having done nothing, if a sort suits the job better.
bool add_by_accumulators(Cuda launch, const Operand& out, const Operand& x, int axis, const Operand& indices,
                         const Operand& values, Negatives negatives);

}  // namespace ndops::detail::indexing
