#include "ops/common/cuda/map.cuh"
#include "ops/elementwise/apply.hpp"

namespace ndops {

void helpers::apply(Cuda on, const elementwise::Arithmetic& functor) { elementwise::apply_any(on, functor); }

}  // namespace ndops
