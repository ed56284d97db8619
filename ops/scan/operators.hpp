// What the scans accumulate. An operator `lift`s an element to a State, `combine`s an earlier State with a later one,
// and `lower`s a State to an element. `combine` is associative, with `identity` as its neutral element.
#pragma once

#include <cmath>
#include <limits>

#include "ops/element/extreme.hpp"
#include "ops/element/scaled.hpp"
#include "ops/element/storage_switch.hpp"
#include "ops/scan/helpers.hpp"

namespace ndops::detail::scanning {

template <class T, class Accumulator>
struct Plain {
  using Value = T;
  using State = Accumulator;
  static constexpr int kInputs = 1;

  NDOPS_HOST_DEVICE static State lift(T value, T /*weight*/) { return convert<State>(value); }
  NDOPS_HOST_DEVICE static T lower(State state) { return convert<T>(state); }
};

template <class T, class State>
struct Sum : Plain<T, State> {
  /// -0 is the true identity, but an exclusive scan shows its identity, and should show +0.
  explicit Sum(bool exclusive) : zero(exclusive ? State{0} : convert<State>(-0.0)) {}
  NDOPS_HOST_DEVICE State identity() const { return zero; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a + b; }

  State zero;
};

template <class T, class Real>
struct Product : Plain<T, Wrapping<T>> {
  NDOPS_HOST_DEVICE static Wrapping<T> identity() { return 1; }
  NDOPS_HOST_DEVICE static Wrapping<T> combine(Wrapping<T> a, Wrapping<T> b) { return a * b; }
};

template <Floating T, class Real>
struct Product<T, Real> {
  using Value = T;
  using State = Scaled<Real>;
  static constexpr int kInputs = 1;

  NDOPS_HOST_DEVICE static State identity() { return {1, 0}; }
  NDOPS_HOST_DEVICE static State lift(T value, T /*weight*/) { return State::of(convert<Real>(value)); }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a * b; }
  NDOPS_HOST_DEVICE static T lower(State state) { return convert<T>(state.value()); }

  /// Speculates that a batch of factors needs no extended exponent, which spares most of the instructions. It calls
  /// `emit(i, before, after)` with the mantissa around each factor. If that leaves the normal range, it returns false
  /// and keeps `state` as it was; otherwise the bits are those that `combine` would give.
  template <int N, class Emit>
  NDOPS_HOST_DEVICE static bool try_append(State& state, const T (&values)[N], Emit emit) {
    Real product = state.mantissa;
    bool is_normal = true;
    for (int i = 0; i < N; ++i) {
      const Real before = product;
      product *= convert<Real>(values[i]);
      is_normal &= std::fabs(product) >= std::numeric_limits<Real>::min();
      emit(i, convert<T>(before), convert<T>(product));
    }
    if (!is_normal || std::fabs(product) > std::numeric_limits<Real>::max()) return false;  // an overflow lasts
    const State scaled = State::of(product);
    state = {scaled.mantissa, state.steps + scaled.steps};
    return true;
  }
};

/// Whether an operator has `try_append`.
template <class Operator>
concept Speculates = requires(typename Operator::State state) { state.mantissa; };

template <class T>
struct RunningExtreme {
  using Value = T;
  using State = typename Extreme<T>::OrderedKey;
  static constexpr int kInputs = 1;

  NDOPS_HOST_DEVICE static State identity() { return Extreme<T>::lowest(); }
  NDOPS_HOST_DEVICE State lift(T value, T /*weight*/) const { return extreme.ordered_key(value); }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return Extreme<T>::beats(b, a) ? b : a; }
  NDOPS_HOST_DEVICE T lower(State state) const { return extreme.value(state); }

  Extreme<T> extreme;
};

/// Composes the maps z -> sum + weight * z.
template <class T, class Real>
struct SumProduct {
  using Value = T;
  struct State {
    Scaled<Real> weight;
    Real sum;
  };
  static constexpr int kInputs = 2;

  /// The identity is passed over, not multiplied: the first weight must not count even if it is infinite or NaN. No
  /// product has -0 steps, so those mark it.
  NDOPS_HOST_DEVICE static State identity() { return {{1, -0.0F}, -Real{0}}; }
  NDOPS_HOST_DEVICE static bool is_identity(State state) {
    return std::bit_cast<unsigned>(state.weight.steps) == 0x80000000U;
  }

  NDOPS_HOST_DEVICE static State lift(T value, T weight) {
    return {Scaled<Real>::of(convert<Real>(weight)), convert<Real>(value)};
  }
  NDOPS_HOST_DEVICE static State combine(State a, State b) {
    const State both{a.weight * b.weight, b.sum + b.weight.times(a.sum)};
    return is_identity(a) ? b : both;
  }
  /// A quicker `combine` with one element. A state that covers its slice from the start needs no weight.
  template <bool FromStart>
  NDOPS_HOST_DEVICE static State append(State a, T value, T weight) {
    const Real sum = is_identity(a) ? convert<Real>(value) : convert<Real>(value) + convert<Real>(weight) * a.sum;
    return {FromStart ? Scaled<Real>{1, 0} : a.weight * Scaled<Real>::of(convert<Real>(weight)), sum};
  }
  NDOPS_HOST_DEVICE static T lower(State state) { return convert<T>(state.sum); }
};

/// Floats of every width are summed as doubles. In float32, two groupings of the same terms differ by enough that
/// the running sum of non-negative terms would often step down.
template <class T>
using Summed = std::conditional_t<Floating<T>, double, Wrapping<T>>;

/// Calls `f` with the job's operator. Floats of type T are multiplied as `Real<T>`.
template <template <class> class Real, class F>
void switch_operator(const ScanJob& job, F f) {
  const DType dtype = job.out.dtype;
  switch_storage(dtype, [&]<class T>(T) {
    const bool rising = job.kind == ScanKind::sum || job.kind == ScanKind::maximum;
    const bool arithmetic = job.kind == ScanKind::sum || job.kind == ScanKind::product;
    if (job.kind == ScanKind::sum_product) {
      if constexpr (Floating<T>) f(SumProduct<T, Real<T>>());
    } else if (!arithmetic || dtype == DType::boolean) {  // a sum of bools is their `or`, a product their `and`
      f(RunningExtreme<T>{{dtype, rising ? Seek::maximum : Seek::minimum}});
    } else if (rising) {
      f(Sum<T, Summed<T>>(job.exclusive));
    } else {
      f(Product<T, Real<T>>());
    }
  });
}

/// Calls `f(From{})` with the type in which to read values of `dtype` for a scan whose elements are T.
template <class T, class F>
NDOPS_HOST_DEVICE void switch_source(DType dtype, F f) {
  if constexpr (std::same_as<T, std::uint64_t>) {
    switch (dtype) {
      case DType::boolean:
      case DType::uint8: return f(std::uint8_t{});
      case DType::uint16: return f(std::uint16_t{});
      case DType::uint32: return f(std::uint32_t{});
      case DType::int8: return f(std::int8_t{});
      case DType::int16: return f(std::int16_t{});
      case DType::int32: return f(std::int32_t{});
      default: break;
    }
  }
  f(T{});
}

}  // namespace ndops::detail::scanning
