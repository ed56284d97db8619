// Compiles the functors of ../arithmetic.hpp for the GPU's map engine.
#include "ops/elementwise/cuda/dispatch.cuh"

namespace ndops::detail {

void helpers::apply(Cuda launch, const elementwise::Arithmetic& functor, const elementwise::MapJob& job) {
  elementwise::dispatch_on_gpu(launch, functor, job);
}

}  // namespace ndops::detail
