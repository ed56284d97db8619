#include "ops/common/cuda/reduce.cuh"
#include "ops/search/first_extreme.hpp"

namespace ndops {

void helpers::find_extremes(Cuda on, const Reduction& job, Seek seek) {
  switch_first_extreme(job, seek, [&](const auto& reducer) { reduce(on, job, reducer); });
}

}  // namespace ndops
