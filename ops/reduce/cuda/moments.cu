// Runs the reducers of ../moments.hpp on the tree reduction of ops/engine/cuda/reduce.cuh.
#include "ops/reduce/moments.hpp"

namespace ndops::detail {

void helpers::reduce_moment(Cuda launch, const Reduction& job, Moment kind, std::int64_t ddof) {
  reducers::reduce_moment<reducers::OnGpu, Widened>(launch, job, kind, ddof);
}

void helpers::sum_exponentials(Cuda launch, const Reduction& job, void* rests) {
  reducers::sum_exponentials<Widened>(launch, job, rests);
}

}  // namespace ndops::detail
