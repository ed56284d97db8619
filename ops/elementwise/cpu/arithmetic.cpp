// Compiles the functors of ../arithmetic.hpp for the CPU's map engine.
#include "ops/elementwise/cpu/dispatch.hpp"

namespace ndops::detail {

void helpers::apply(Cpu launch, const elementwise::Arithmetic& functor, const elementwise::MapJob& job) {
  elementwise::dispatch(launch, functor, job);
}

}  // namespace ndops::detail
