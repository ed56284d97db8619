// Runs the reducers of ../skipping.hpp on the reduction engine.
#include "ops/reduce/skipping.hpp"

namespace ndops::detail {

void helpers::reduce_numbers(Cuda launch, const Reduction& job, const Aggregation& how) {
  reducers::reduce_numbers(launch, job, how);
}

}  // namespace ndops::detail
