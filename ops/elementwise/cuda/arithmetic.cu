#include "ops/common/cuda/map.cuh"
#include "ops/elementwise/dispatch.hpp"

namespace ndops {

void helpers::apply(Cuda on, const elementwise::Arithmetic& functor, const elementwise::MapJob& job) {
  elementwise::dispatch(on, functor, job);
}

}  // namespace ndops
