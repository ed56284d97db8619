// What the normalize family's declarations ask of a backend.
#pragma once

#include "ops/engine/backend.hpp"

namespace ndops::detail::helpers {

void softmax(Cpu launch, const Operand& out, const Operand& x, int axis, bool logarithm);
void softmax(Cuda launch, const Operand& out, const Operand& x, int axis, bool logarithm);

}  // namespace ndops::detail::helpers
