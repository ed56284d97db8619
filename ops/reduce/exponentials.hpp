// Sums of exponentials that cannot overflow, behind logsumexp and softmax.
#pragma once

#include <cmath>

#include "ops/reduce/result.hpp"

namespace ndops::reducers {

/// For x <= 0, where the GPU's quick form is within a few ulp of the results that matter.
template <class Real>
NDOPS_HOST_DEVICE Real exp_of_negative(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 4) return __expf(x);
  else
#endif
    return std::exp(x);
}

/// exp(top) * sum.
template <class Real>
struct alignas(2 * sizeof(Real)) ScaledSum {
  Real top, sum;

  NDOPS_HOST_DEVICE static ScaledSum none() { return {-std::numeric_limits<Real>::infinity(), 0}; }
  NDOPS_HOST_DEVICE friend ScaledSum operator+(ScaledSum a, ScaledSum b) {
    const Real scale = a.top == b.top ? 1 : exp_of_negative(-std::fabs(a.top - b.top));  // infinities may be equal
    return a.top < b.top ? ScaledSum{b.top, a.sum * scale + b.sum} : ScaledSum{a.top, b.sum * scale + a.sum};
  }
};

template <class Real>
struct AddingExponentials {
  using State = ScaledSum<Real>;
  NDOPS_HOST_DEVICE static State identity() { return State::none(); }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a + b; }
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, State state) const {
    if (sums == nullptr) return store_float(dtype, out, offset, state.top + std::log(state.sum));
    static_cast<Real*>(out)[offset] = state.top;
    sums[offset] = state.sum;
  }

  DType dtype;
  /// If not null, the two parts are stored apart, and not as a logarithm.
  Real* sums;
};

template <class Real>
struct Exponential {
  template <class T>
  NDOPS_HOST_DEVICE ScaledSum<Real> operator()(T value) const {
    return {convert<Real>(value), 1};
  }
};

template <class T, class Real>
using SumOfExponentials = Lifted<T, AddingExponentials<Real>, Exponential<Real>>;

}  // namespace ndops::reducers
