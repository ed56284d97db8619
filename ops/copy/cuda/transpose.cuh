// Copies whose source and target run along different axes.
#pragma once

#include "ops/engine/backend.hpp"
#include "shape/loop.hpp"

namespace ndops::detail {

/// Whether walking `loop` in its own order would read operand 1 in scattered pieces.
bool needs_transpose(const Loop<2>& loop, DType dtype);

/// `loop` is in the memory order of the target, its operand 0.
void transpose(Cuda launch, const Loop<2>& loop, const Operand& target, const Operand& source);

}  // namespace ndops::detail
