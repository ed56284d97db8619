#include "ops/normalize/cpu/kernels.hpp"

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/normalize/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include "ops/engine/cpu/exponentials-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

// Three passes: the maximum, the exponentials and their sum, and the scaling.
template <class T>
HWY_FLATTEN void softmax_row(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch) {
  using Real = Widened<T>;
  const hn::CappedTag<Real, kSoftmaxSpare> d;
  const auto keep = [&](std::int64_t i, auto below, auto exponential)
                        HWY_ATTR { hn::StoreU(logarithm ? below : exponential, d, scratch + i); };
  const double rest = sum_of_exponentials(d, scratch, count, stage_row(d, scratch, values, count), keep);
  const auto scale = hn::Set(d, static_cast<Real>(logarithm ? std::log1p(rest) : 1 / (1 + rest)));
  for_each_vector(d, count, [&](std::int64_t i, std::size_t n) HWY_ATTR {
    const auto x = hn::LoadU(d, scratch + i);
    store_narrowed(d, logarithm ? hn::Sub(x, scale) : hn::Mul(x, scale), out + i, n);
  });
}

// The same passes, with a slice in each lane.
template <class Real>
HWY_FLATTEN void softmax_columns(Real* out, const Real* values, TileShape shape, bool logarithm) {
  const hn::ScalableTag<Real> d;
  const auto one = hn::Set(d, 1);
  const std::int64_t pitch = shape.columns, size = shape.rows * pitch;
  for_each_vector(d, shape.columns, [&](std::int64_t column, std::size_t n) HWY_ATTR {
    auto top = hn::Set(d, -INFINITY), ties = hn::Zero(d), others = ties;
    for (std::int64_t i = column; i < size; i += pitch) top = hn::Max(top, load_widened(d, values + i, n));
    for (std::int64_t i = column; i < size; i += pitch) {
      const auto below = hn::Sub(load_widened(d, values + i, n), top);
      const auto exponential = exp_of_nonpositive(d, below);
      const auto is_tie = hn::Eq(below, hn::Zero(d));
      ties = hn::Add(ties, hn::IfThenElseZero(is_tie, one));
      others = hn::Add(others, hn::IfThenZeroElse(is_tie, exponential));
      store_narrowed(d, logarithm ? below : exponential, out + i, n);
    }
    const auto rest = hn::Add(hn::Sub(ties, one), others);
    const auto scale =
        logarithm ? hn::IfThenElse(hn::IsNaN(rest), rest, hn::Log1p(d, rest)) : hn::Div(one, hn::Add(one, rest));
    for (std::int64_t i = column; i < size; i += pitch) {
      const auto x = load_widened(d, out + i, n);
      store_narrowed(d, logarithm ? hn::Sub(x, scale) : hn::Mul(x, scale), out + i, n);
    }
  });
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {

template <class T>
void softmax_of(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch) {
  HWY_EXPORT_T(table, softmax_row<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(out, values, count, logarithm, scratch);
}
template void softmax_of(float16*, const float16*, std::int64_t, bool, float*);
template void softmax_of(bfloat16*, const bfloat16*, std::int64_t, bool, float*);
template void softmax_of(float*, const float*, std::int64_t, bool, float*);
template void softmax_of(double*, const double*, std::int64_t, bool, double*);

template <class Real>
void softmax_of_columns(Real* out, const Real* values, TileShape shape, bool logarithm) {
  HWY_EXPORT_T(table, softmax_columns<Real>);
  HWY_DYNAMIC_DISPATCH_T(table)(out, values, shape, logarithm);
}
template void softmax_of_columns(float*, const float*, TileShape, bool);
template void softmax_of_columns(double*, const double*, TileShape, bool);

}  // namespace ndops::detail
#endif
