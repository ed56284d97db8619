// What the complex family's declarations, and the elementwise ones, ask of a backend.
#pragma once

#include "ops/engine/backend.hpp"

namespace ndops::detail {

/// The unary ones come last.
enum class ComplexOp : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  equal,
  not_equal,
  negative,
  conj,
  abs,
  exp,
  sqrt
};

namespace helpers {

/// out = op(a, b) at each position. `a` is complex, and `b` has its dtype, or is `a` itself for a unary op. A
/// comparison of complex128 also takes a `b` of 64-bit integers.
void apply_complex(Cpu launch, ComplexOp op, const Operand& out, const Operand& a, const Operand& b);
void apply_complex(Cuda launch, ComplexOp op, const Operand& out, const Operand& a, const Operand& b);

}  // namespace helpers
}  // namespace ndops::detail
