#include "ops/elementwise/cpu/dispatch.hpp"

namespace ndops {

void helpers::apply(Cpu on, const elementwise::Logic& functor, const elementwise::MapJob& job) {
  elementwise::dispatch(on, functor, job);
}

}  // namespace ndops
