// Compiles ../arithmetic.hpp for the visit engine.
#include "ops/complex/arithmetic.hpp"

namespace ndops::detail {

void helpers::apply_complex(Cuda launch, ComplexOp op, const Operand& out, const Operand& a, const Operand& b) {
  complex_numbers::apply(launch, op, out, a, b);
}

}  // namespace ndops::detail
