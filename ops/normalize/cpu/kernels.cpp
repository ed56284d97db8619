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

using Doubles = hn::ScalableTag<double>;

/// The distances of a vector's elements, in one vector of float64 or two. Only float64 is ever scaled.
template <class D>
HWY_INLINE auto distances_of(D /*d*/, hn::Vec<D> x, const normalizing::Standardising& how) {
  const Doubles wide;
  const auto origin = hn::Set(wide, how.origin);
  if constexpr (std::same_as<D, Doubles>) return hn::Sub(hn::Mul(x, hn::Set(wide, how.scale)), origin);
  else
    return hn::Create2(wide, hn::Sub(hn::PromoteLowerTo(wide, x), origin),
                       hn::Sub(hn::PromoteUpperTo(wide, x), origin));
}

/// A row as RowNorm asks for it.
template <class T>
struct NormRow {
  T first() const { return *x; }

  double largest() const {
    const Doubles d;
    auto top = hn::Set(d, normalizing::kLeastMagnitude);
    for_each_vector(d, length, [&](std::int64_t i, std::size_t n) HWY_ATTR {
      const auto magnitude = hn::Abs(load_widened(d, x + i, n));
      top = hn::IfThenElse(hn::Gt(magnitude, top), magnitude, top);
    });
    return hn::ReduceMax(d, top);
  }

  HWY_FLATTEN normalizing::Sums sums(const normalizing::Standardising& how) const {
    const hn::ScalableTag<Widened<T>> d;
    const Doubles wide;
    auto sum = hn::Zero(wide), squares = sum, upper_sum = sum, upper_squares = sum;
    for_each_vector(d, length, [&](std::int64_t i, std::size_t n) HWY_ATTR {
      const auto add = [&](auto distance, std::size_t first_lane, auto& to_sum, auto& to_squares) HWY_ATTR {
        if (n < hn::Lanes(d)) distance = hn::IfThenElseZero(hn::FirstN(wide, n - std::min(n, first_lane)), distance);
        to_sum = hn::Add(to_sum, distance);
        to_squares = hn::MulAdd(distance, distance, to_squares);
      };
      const auto distances = distances_of(d, load_widened(d, x + i, n), how);
      if constexpr (std::same_as<T, double>) {
        add(distances, 0, sum, squares);
      } else {
        add(hn::Get2<0>(distances), 0, sum, squares);
        add(hn::Get2<1>(distances), hn::Lanes(wide), upper_sum, upper_squares);
      }
    });
    return {hn::ReduceSum(wide, hn::Add(sum, upper_sum)), hn::ReduceSum(wide, hn::Add(squares, upper_squares))};
  }

  const T* x;
  std::int64_t length;
};

template <class T>
HWY_FLATTEN void norm_row(const normalizing::RowNorm<Widened<T>>& norm, T* out, const T* x) {
  const hn::ScalableTag<Widened<T>> d;
  const Doubles wide;
  const normalizing::Standardising how = norm.standardising(NormRow<T>{x, norm.length});
  const auto standardised = [&](auto distance) HWY_ATTR {
    return hn::Mul(hn::Sub(distance, hn::Set(wide, how.mean)), hn::Set(wide, how.factor));
  };
  const auto *weight = norm.weight, *bias = norm.bias;
  for_each_vector(d, norm.length, [&](std::int64_t i, std::size_t n) HWY_ATTR {
    prefetch_ahead(x + i);
    prefetch_ahead(out + i);
    auto value = load_widened(d, x + i, n);
    const auto distances = distances_of(d, value, how);
    if constexpr (std::same_as<T, double>) {
      value = standardised(distances);
    } else {
      const hn::Half<decltype(d)> half;
      value = hn::Combine(d, hn::DemoteTo(half, standardised(hn::Get2<1>(distances))),
                          hn::DemoteTo(half, standardised(hn::Get2<0>(distances))));
    }
    if (weight != nullptr) value = hn::Mul(value, load_widened(d, weight + i, n));
    if (bias != nullptr) value = hn::Add(value, load_widened(d, bias + i, n));
    store_narrowed(d, value, out + i, n);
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

template <class T>
void norm_of(const normalizing::RowNorm<Widened<T>>& norm, T* out, const T* x) {
  HWY_EXPORT_T(table, norm_row<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(norm, out, x);
}
template void norm_of(const normalizing::RowNorm<float>&, float16*, const float16*);
template void norm_of(const normalizing::RowNorm<float>&, bfloat16*, const bfloat16*);
template void norm_of(const normalizing::RowNorm<float>&, float*, const float*);
template void norm_of(const normalizing::RowNorm<double>&, double*, const double*);

}  // namespace ndops::detail
#endif
