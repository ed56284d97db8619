// softmax's last step, and softmax for any layout as a reduction and then a map.
#pragma once

#include "ops/engine/copy.hpp"
#include "ops/engine/map.hpp"
#include "ops/engine/online_softmax.hpp"
#include "ops/engine/reduce.hpp"
#include "ops/engine/staging.hpp"
#include "ops/normalize/helpers.hpp"
#include "shape/views.hpp"

namespace ndops::detail::normalizing {

using namespace reducers;

template <class T, class Real>
struct SoftmaxEpilogue {
  /// A row that is all -inf, or has +inf or NaN, gives NaN.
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

template <class T, class Real, class Backend>
void softmax_in_two_steps(Backend launch, const Operand& out, const Operand& given, int axis, bool logarithm) {
  const Operand x = aligned_with(launch, out, given);
  // In the input's order, so that the reduction writes them directly.
  const ShapeInfo layout = dense_like({x.shape().with(axis, 1), x.layout.strides()});
  const Operand tops{{dtype_of<Real>, layout}, launch->template scratch<Real>(2 * layout.size())};
  const Operand rests = tops.view(layout, layout.size());
  reduce(launch, {tops, x, {axis, x.rank()}}, SumOfExponentials<T, Real>{{tops.dtype, rests.as<Real>()}, {}});
  map<T, T, Real, Real>(launch, SoftmaxEpilogue<T, Real>{logarithm}, out, x, tops, rests);
}

}  // namespace ndops::detail::normalizing
