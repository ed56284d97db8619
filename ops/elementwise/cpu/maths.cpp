#include "ops/common/cpu/map.hpp"
#include "ops/elementwise/apply.hpp"

namespace ndops {

void helpers::apply(Cpu on, const elementwise::Maths& functor) { elementwise::apply_any(on, functor); }

}  // namespace ndops
