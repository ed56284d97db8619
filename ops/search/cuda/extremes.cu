// argmax and argmin, by the reduction engine.
#include "ops/engine/cuda/reduce.cuh"
#include "ops/search/first_extreme.hpp"

namespace ndops::detail {

void helpers::find_extremes(Cuda launch, const Reduction& job, Seek seek) {
  switch_first_extreme(job, seek, [&](const auto& reducer) { reduce(launch, job, reducer); });
}

}  // namespace ndops::detail
