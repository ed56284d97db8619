// Compiles the functors of ../logic.hpp for the GPU's map engine.
#include "ops/elementwise/dispatch.hpp"
#include "ops/engine/cuda/map.cuh"

namespace ndops::detail {

void helpers::apply(Cuda launch, const elementwise::Logic& functor, const elementwise::MapJob& job) {
  elementwise::dispatch(launch, functor, job);
}

}  // namespace ndops::detail
