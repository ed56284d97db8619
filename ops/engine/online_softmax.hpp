// Sums of exponentials that cannot overflow, behind logsumexp and softmax.
#pragma once

#include <cmath>

#include "ops/engine/reducers.hpp"

namespace ndops::detail::reducers {

/// For x <= 0, where the GPU's quick form is within a few ulp of the results that matter.
template <class Real>
NDOPS_HOST_DEVICE Real exp_of_negative(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 4) return __expf(x);
  else
#endif
    return std::exp(x);
}

/// The state of Milakov and Gimelshein's online softmax: a sum of exponentials as exp(top) * (1 + rest). The largest
/// term's 1 is kept apart, so that the logarithm of a sum that it dominates loses no digits.
template <class Real>
struct alignas(2 * sizeof(Real)) OnlineSoftmax {
  Real top, rest;

  NDOPS_HOST_DEVICE static OnlineSoftmax none() { return {-std::numeric_limits<Real>::infinity(), 0}; }
  NDOPS_HOST_DEVICE friend OnlineSoftmax operator+(OnlineSoftmax a, OnlineSoftmax b) {
    const Real scale = a.top == b.top ? 1 : exp_of_negative(-std::fabs(a.top - b.top));  // infinities may be equal
    return a.top < b.top ? OnlineSoftmax{b.top, (1 + a.rest) * scale + b.rest}
                         : OnlineSoftmax{a.top, (1 + b.rest) * scale + a.rest};
  }
};

template <class Real>
struct AddingExponentials {
  using State = OnlineSoftmax<Real>;
  NDOPS_HOST_DEVICE static State identity() { return State::none(); }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a + b; }
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, State state) const {
    if (rests == nullptr) return store_value(out, dtype, offset, state.top + std::log1p(state.rest));
    static_cast<Real*>(out)[offset] = state.top;
    rests[offset] = state.rest;
  }

  DType dtype;
  /// If not null, the two parts are stored apart, and not as a logarithm.
  Real* rests;
};

template <class Real>
struct Exponential {
  template <class T>
  NDOPS_HOST_DEVICE OnlineSoftmax<Real> operator()(T value) const {
    return {convert<Real>(value), 0};
  }
};

template <class T, class Real>
using SumOfExponentials = Lifted<T, AddingExponentials<Real>, Exponential<Real>>;

}  // namespace ndops::detail::reducers
