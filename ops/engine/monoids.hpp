// What ragged rows, groups and windows accumulate, with their dtypes chosen at run time.
//
// A monoid `lift`s a Value to a State, `combine`s an earlier State with a later one, and `lower`s a State to a Value.
// `combine` is associative, with `identity` as its neutral element. Floats come as doubles, and integers as uint64s.
#pragma once

#include <ndops/ops/aggregate.hpp>

#include "ops/element/access.hpp"
#include "ops/element/scaled.hpp"
#include "ops/engine/variance.hpp"

namespace ndops::detail {

struct Aggregation {
  Aggregate kind;
  bool skip_nan = false;
  /// For variances.
  std::int64_t correction = 0;

  bool is_extreme() const { return kind == Aggregate::min || kind == Aggregate::max; }
};

namespace monoids {

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct OfFloats {
  using Value = double;
  NDOPS_HOST_DEVICE bool skips(double x) const { return skip_nan && x != x; }
  bool skip_nan;
};

struct FloatSum : OfFloats {
  using State = double;
  NDOPS_HOST_DEVICE static State identity() { return 0; }
  NDOPS_HOST_DEVICE State lift(double x) const { return skips(x) ? 0 : x; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a + b; }
  NDOPS_HOST_DEVICE static double lower(State sum) { return sum; }
};

struct FloatProduct : OfFloats {
  using State = Scaled<double>;
  NDOPS_HOST_DEVICE static State identity() { return {1, 0}; }
  NDOPS_HOST_DEVICE State lift(double x) const { return State::of(skips(x) ? 1 : x); }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a * b; }
  NDOPS_HOST_DEVICE static double lower(State product) { return product.value(); }
};

/// A minimum is the maximum of the negated values. NaN beats every number, or if it is skipped loses to every one.
struct FloatExtreme : OfFloats {
  using State = double;
  NDOPS_HOST_DEVICE State identity() const { return skip_nan ? kNan : -std::numeric_limits<double>::infinity(); }
  NDOPS_HOST_DEVICE State lift(double x) const { return x * sign; }
  NDOPS_HOST_DEVICE State combine(State a, State b) const {
    const double loses_if_nan = skip_nan ? a : b;
    return b > a || loses_if_nan != loses_if_nan ? b : a;
  }
  NDOPS_HOST_DEVICE double lower(State best) const { return best * sign; }

  double sign;
};

struct Mean : OfFloats {
  struct State {
    double sum, count;
  };
  NDOPS_HOST_DEVICE static State identity() { return {0, 0}; }
  NDOPS_HOST_DEVICE State lift(double x) const { return skips(x) ? State{0, 0} : State{x, 1}; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return {a.sum + b.sum, a.count + b.count}; }
  NDOPS_HOST_DEVICE static double lower(State state) { return state.sum / state.count; }
};

struct Spread : OfFloats {
  using Merge = reducers::VarianceMerge<double, reducers::BlueSquares>;
  using State = Merge::State;
  NDOPS_HOST_DEVICE static State identity() { return {}; }
  NDOPS_HOST_DEVICE State lift(double x) const {
    return skips(x) ? State{} : State{1, x, 0, {0, std::isfinite(x) ? 0 : kNan, 0}};
  }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return Merge::combine(a, b); }
  NDOPS_HOST_DEVICE double lower(State state) const {
    return state.count > 0 ? state.deviations.quotient(std::fmax(state.count - correction, 0.0), root) : kNan;
  }

  double correction;
  bool root;
};

struct OfIntegers {
  using Value = std::uint64_t;
  using State = std::uint64_t;
  NDOPS_HOST_DEVICE static State lift(Value x) { return x; }
  NDOPS_HOST_DEVICE static Value lower(State state) { return state; }
};

struct IntegerSum : OfIntegers {
  NDOPS_HOST_DEVICE static State identity() { return 0; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a + b; }
};

struct IntegerProduct : OfIntegers {
  NDOPS_HOST_DEVICE static State identity() { return 1; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a * b; }
};

/// The greatest distance from the dtype's limit on the other side.
struct IntegerExtreme : OfIntegers {
  IntegerExtreme(DType dtype, bool is_minimum) : flip(is_minimum ? ~Value{0} : 0) {
    const Value lowest = is_signed_integer(dtype) ? -sign_bit(dtype) : 0;
    limit = (is_minimum ? lowest + (dtype == DType::boolean ? 1 : all_bits(dtype)) : lowest) ^ flip;
  }
  NDOPS_HOST_DEVICE static State identity() { return 0; }
  NDOPS_HOST_DEVICE State lift(Value x) const { return (x ^ flip) - limit; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a < b ? b : a; }
  NDOPS_HOST_DEVICE Value lower(State distance) const { return (distance + limit) ^ flip; }

  Value flip, limit;
};

/// Calls `f` with the monoid for an aggregate, other than a variance, of elements of `dtype`. A mean takes floats.
template <class F>
void switch_monoid(const Aggregation& how, DType dtype, F f) {
  const OfFloats floats{how.skip_nan};
  const bool is_minimum = how.kind == Aggregate::min;
  if (how.kind == Aggregate::mean) f(Mean{floats});
  else if (how.kind == Aggregate::sum) is_floating(dtype) ? f(FloatSum{floats}) : f(IntegerSum());
  else if (how.kind == Aggregate::prod) is_floating(dtype) ? f(FloatProduct{floats}) : f(IntegerProduct());
  else is_floating(dtype) ? f(FloatExtreme{floats, is_minimum ? -1.0 : 1.0}) : f(IntegerExtreme(dtype, is_minimum));
}

inline Spread spread_for(const Aggregation& how) {
  return {{how.skip_nan}, static_cast<double>(how.correction), how.kind == Aggregate::stdev};
}

}  // namespace monoids
}  // namespace ndops::detail
