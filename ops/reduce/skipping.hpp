// The reducers that leave NaNs out of sums, means, extremes and variances.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/engine/monoids.hpp"
#include "ops/engine/reduce.hpp"
#include "ops/reduce/helpers.hpp"

namespace ndops::detail::reducers {

struct AddingNumbers {
  using State = monoids::Mean::State;
  NDOPS_HOST_DEVICE static State identity() { return monoids::Mean::identity(); }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return monoids::Mean::combine(a, b); }
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, State state) const {
    store_value(out, dtype, offset, is_mean ? state.sum / state.count : state.sum);
  }

  DType dtype;
  bool is_mean;
};

struct CountedNumber {
  template <class T>
  NDOPS_HOST_DEVICE AddingNumbers::State operator()(T value) const {
    const auto x = widen(value);
    return {x == x ? x : 0, x == x ? 1.0 : 0.0};
  }
};

/// NaN loses to every number, and so is the neutral element. A minimum is the maximum of the negated values.
template <class Real>
struct HighestNumber {
  using State = Real;
  NDOPS_HOST_DEVICE static State identity() { return std::numeric_limits<Real>::quiet_NaN(); }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return b > a || a != a ? b : a; }
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, State best) const {
    store_value(out, dtype, offset, best * sign);
  }

  DType dtype;
  Real sign;
};

template <class Real>
struct Signed {
  template <class T>
  NDOPS_HOST_DEVICE Real operator()(T value) const {
    return widen(value) * sign;
  }
  Real sign;
};

/// Here `divisor` is what to take from the count.
template <class Squares>
struct VarianceOfCount : VarianceMerge<double, Squares> {
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, typename VarianceOfCount::State state) const {
    const double result = state.deviations.quotient(std::fmax(state.count - this->divisor, 0.0), this->root);
    store_value(out, this->dtype, offset, state.count > 0 ? result : monoids::kNan);
  }
};

template <class T>
struct VarianceOfNumbers : VarianceOfCount<SumOfSquares<T, double>> {
  using Value = T;
  using Merger = VarianceOfCount<SumOfSquares<T, double>>;
  using All = Variance<T, double>;
  using Partial = typename All::Partial;
  static constexpr bool kWantsPositions = false;

  NDOPS_HOST_DEVICE static Partial start() { return All::start(); }
  NDOPS_HOST_DEVICE static void add(Partial& run, T value, int number) {
    if (!std::isnan(widen(value))) All::add(run, value, number);
  }
  NDOPS_HOST_DEVICE static typename Merger::State finish(Partial run, std::int64_t, std::int64_t) {
    return All::finish(run, 0, 0);
  }
};

template <class Backend>
void reduce_numbers(Backend launch, const Reduction& job, const Aggregation& how) {
  const DType dtype = job.out.dtype;
  switch_floating(job.in.dtype, [&]<class T>(T) {
    using Real = Widened<T>;
    const Real sign = how.kind == Aggregate::min ? -1 : 1;
    if (how.is_extreme()) {
      reduce(launch, job, Lifted<T, HighestNumber<Real>, Signed<Real>>{{dtype, sign}, {sign}});
    } else if (how.kind >= Aggregate::variance) {
      reduce(launch, job,
             VarianceOfNumbers<T>{{{dtype, static_cast<double>(how.correction), how.kind == Aggregate::stdev}}});
    } else {
      reduce(launch, job, Lifted<T, AddingNumbers, CountedNumber>{{dtype, how.kind == Aggregate::mean}, {}});
    }
  });
}

}  // namespace ndops::detail::reducers
