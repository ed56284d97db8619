#include "ops/diagonal/helpers.hpp"

namespace ndops::helpers {

void overlay_diagonal(Cpu on, const Operand& out, const Operand* background, const Operand& diagonal,
                      std::int64_t offset) {
  overlay_in_two_steps(on, out, background, diagonal, offset);
}

}  // namespace ndops::helpers
