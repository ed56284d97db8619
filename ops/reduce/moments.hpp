// Chooses the reducer for a variance or a logsumexp.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/engine/online_softmax.hpp"
#include "ops/engine/reduce.hpp"
#include "ops/engine/variance.hpp"
#include "ops/reduce/helpers.hpp"

namespace ndops::detail::reducers {

/// Without `rests`, this is logsumexp.
template <template <class> class Exponent, class Backend>
void sum_exponentials(Backend launch, const Reduction& job, void* rests) {
  switch_floating(job.in.dtype, [&]<class T>(T) {
    reduce(launch, job, SumOfExponentials<T, Exponent<T>>{{job.out.dtype, static_cast<Exponent<T>*>(rests)}, {}});
  });
}

/// Variances are summed as `Real<T>`, and exponentials as `Exponent<T>`.
template <template <class> class Real, template <class> class Exponent, class Backend>
void reduce_moment(Backend launch, const Reduction& job, Moment kind, std::int64_t ddof) {
  if (kind == Moment::logsumexp) return sum_exponentials<Exponent>(launch, job, nullptr);
  switch_floating(job.in.dtype, [&]<class T>(T) {
    const std::int64_t count = job.in.size() / job.out.size();
    const double divisor = std::max(static_cast<double>(count) - static_cast<double>(ddof), 0.0);
    reduce(launch, job, Variance<T, Real<T>>{{job.out.dtype, static_cast<Real<T>>(divisor), kind == Moment::stdev}});
  });
}

}  // namespace ndops::detail::reducers
