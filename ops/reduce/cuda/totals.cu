// Runs the reducers of ../totals.hpp on the tree reduction of ops/engine/cuda/reduce.cuh.
#include "ops/engine/cuda/reduce.cuh"
#include "ops/reduce/totals.hpp"

namespace ndops::detail {

void helpers::reduce_total(Cuda launch, const Reduction& job, Total kind) {
  reducers::reduce_total<reducers::OnGpu>(launch, job, kind);
}

}  // namespace ndops::detail
