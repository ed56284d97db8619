// Compiles ../replace.hpp for the map engine.
#include "ops/copy/replace.hpp"

namespace ndops::detail {

void helpers::replace(Cpu launch, const Operand& out, const Operand& x, const Replacements& with) {
  copying::replace(launch, out, x, with);
}

}  // namespace ndops::detail
