#include "ops/common/cuda/reduce.cuh"
#include "ops/reduce/totals.hpp"

namespace ndops {

void helpers::reduce_total(Cuda on, const Reduction& job, Total kind) {
  reducers::reduce_total<reducers::OnGpu>(on, job, kind);
}

}  // namespace ndops
