// The reducer behind variances: Welford's algorithm, in its parallel form.
#pragma once

#include "ops/engine/reducers.hpp"
#include "ops/engine/squares.hpp"

namespace ndops::detail::reducers {

/// Chan, Golub and LeVeque's pairwise update, the parallel form of Welford's: it merges groups by their means and
/// squared deviations, which loses nothing to a large mean. A mean is held as an element and a distance from that.
template <class Real, class Squares>
struct VarianceMerge {
  struct State {
    Real count, origin, mean;
    Squares deviations;
  };

  NDOPS_HOST_DEVICE static State identity() { return {}; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const Real gap = (b.origin - a.origin) + (b.mean - a.mean), share = b.count / (a.count + b.count);
    return {a.count + b.count, a.origin, a.mean + gap * share,
            a.deviations + b.deviations + Squares::term(gap, gap * (a.count * share))};
  }
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, State state) const {
    store_value(out, dtype, offset, state.deviations.quotient(divisor, root));
  }

  DType dtype;
  Real divisor;
  bool root;
};

/// The shifted-data algorithm: a run sums its distances from its first element, and their squares.
template <class T, class Real, class Squares = SumOfSquares<T, Real>>
struct Variance : VarianceMerge<Real, Squares> {
  using Value = T;
  using Merger = VarianceMerge<Real, Squares>;
  static constexpr bool kWantsPositions = false;
  struct Partial {
    /// An int spares the GPU an addition for each element, but would keep the CPU's loops from vectorising.
    std::conditional_t<kIsDeviceCode, int, Real> count;
    Real origin, sum;
    Squares squares;
  };

  NDOPS_HOST_DEVICE static Partial start() { return {}; }
  NDOPS_HOST_DEVICE static void add(Partial& run, T value, int) {
    if (run.count == 0) run.origin = convert<Real>(value);
    const Real distance = convert<Real>(value) - run.origin;
    run = {run.count + 1, run.origin, run.sum + distance, run.squares + Squares::term(distance, distance)};
#ifdef __CUDA_ARCH__
    __builtin_assume(run.count > 0);  // so that only the first element of a pack is tested
#endif
  }
  NDOPS_HOST_DEVICE static typename Merger::State finish(Partial run, std::int64_t, std::int64_t) {
    const Real count = static_cast<Real>(run.count), mean = run.sum / count;
    return {count, run.origin, mean, run.squares + Squares::term(mean, -run.sum)};
  }
};

}  // namespace ndops::detail::reducers
