// Compiles ../extended.hpp for the visit engine.
#include "ops/copy/extended.hpp"

namespace ndops::detail {

void helpers::copy_extended(Cuda launch, const Operand& target, const Operand& source) {
  copying::copy_extended(launch, target, source);
}

}  // namespace ndops::detail
