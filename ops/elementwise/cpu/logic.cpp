#include "ops/elementwise/cpu/apply.hpp"

namespace ndops {

void helpers::apply(Cpu on, const elementwise::Logic& functor) { elementwise::apply_any(on, functor); }

}  // namespace ndops
