#pragma once

#include "ops/common/backend.hpp"
#include "ops/elementwise/functors.hpp"

namespace ndops::helpers {

/// out = functor(a, b). The inputs have one dtype, and broadcast to `out`.
void binary(Cpu on, elementwise::Binary functor, const Operand& out, const Operand& a, const Operand& b);
void binary(Cuda on, elementwise::Binary functor, const Operand& out, const Operand& a, const Operand& b);

}  // namespace ndops::helpers
