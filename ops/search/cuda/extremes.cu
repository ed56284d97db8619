// argmax and argmin, by the reduction engine.
#include "ops/engine/cuda/reduce.cuh"
#include "ops/search/first_extreme.hpp"
#include "ops/search/first_number.hpp"

namespace ndops::detail {

void helpers::find_extreme_numbers(Cuda launch, const Reduction& job, Seek seek) {
  detail::find_extreme_numbers(launch, job, seek);
}

void helpers::find_extremes(Cuda launch, const Reduction& job, Seek seek) {
  switch_first_extreme(job, seek, [&](const auto& reducer) { reduce(launch, job, reducer); });
}

}  // namespace ndops::detail
