// Runs the reducers of ../moments.hpp on the CPU's engine, with vector kernels for dense runs.
#include "ops/reduce/moments.hpp"

#include "ops/engine/cpu/reduce.hpp"
#include "ops/reduce/cpu/sums.hpp"

namespace ndops::detail {
namespace reducers {

template <NarrowFloat T>
auto fold_run(const Variance<T, double>& reducer, const T* values, int count, std::int64_t, std::int64_t) {
  if (count < kMinVectorRun) return fold_one_by_one(reducer, values, count);
  const double origin = widen(values[0]), sum = add_up_distances(values, count, origin, false);
  return reducer.finish({static_cast<double>(count), origin, sum, {add_up_distances(values, count, origin, true)}}, 0,
                        0);
}

template <class T>
auto fold_run(const SumOfExponentials<T, double>& reducer, const T* values, int count, std::int64_t, std::int64_t) {
  const OnlineSoftmax<double> total = add_up_exponentials(values, count);
  // Only the reducer itself tells infinities from NaNs.
  return std::isnan(total.rest) ? fold_one_by_one(reducer, values, count) : total;
}

}  // namespace reducers

void helpers::reduce_moment(Cpu launch, const Reduction& job, Moment kind, std::int64_t ddof) {
  reducers::reduce_moment<reducers::OnCpu, reducers::OnCpu>(launch, job, kind, ddof);
}

}  // namespace ndops::detail
