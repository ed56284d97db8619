// Softmax for any layout: a reduction, and then a map. A backend's `reduce` and `map` must be included first.
#pragma once

#include "ops/copy/helpers.hpp"
#include "ops/reduce/exponentials.hpp"
#include "ops/reduce/helpers.hpp"
#include "shape/views.hpp"

namespace ndops::reducers {

template <class T, class Real>
struct SoftmaxEpilogue {
  /// A lane that is all -inf, or has +inf or NaN, gives NaN.
  NDOPS_HOST_DEVICE static Real scale_for(OnlineSoftmax<Real> total, bool logarithm) {
    return (logarithm ? -std::log1p(total.rest) : 1 / (1 + total.rest)) + (total.top - total.top);
  }
  NDOPS_HOST_DEVICE T scaled(T x, Real top, Real scale) const {
    const Real below = convert<Real>(x) - top;
    return convert<T>(logarithm ? below + scale : exp_of_negative(below) * scale);
  }
  NDOPS_HOST_DEVICE T operator()(T x, Real top, Real rest) const {
    return scaled(x, top, scale_for({top, rest}, logarithm));
  }

  bool logarithm;
};

template <class T, class Real, class On>
void normalise_in_two_steps(On on, const Operand& out, const Operand& given, int axis, bool logarithm) {
  const Operand x = helpers::aligned_with(on, out, given);
  // In the input's order, so that the reduction writes them directly.
  const ShapeInfo layout = dense_like({x.shape().with(axis, 1), x.layout.strides()});
  const Operand tops{{dtype_of<Real>, layout}, on->template scratch<Real>(2 * layout.size())};
  const Operand rests = tops.view(layout, layout.size());
  reduce(on, {tops, x, {axis, x.rank()}}, SumOfExponentials<T, Real>{{tops.dtype, rests.as<Real>()}, {}});
  map<T, T, Real, Real>(on, SoftmaxEpilogue<T, Real>{logarithm}, out, x, tops, rests);
}

}  // namespace ndops::reducers
