// Online softmax (Milakov and Gimelshein, 2018) of cached rows. Each thread keeps a running maximum, and a rescaled sum
// of exponentials.
#pragma once

#include "ops/engine/online_softmax.hpp"
#include "ops/normalize/cuda/cached_row.cuh"

namespace ndops::detail::normalizing {

using namespace reducers;

/// Turns an element into its result, given the sum of its row's exponentials.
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

template <class T, bool Logarithm>
__global__ void __launch_bounds__(kMaxRowThreads)
    softmax_row(const __grid_constant__ RowsPlan plan, T* out, const T* x) {
  using Real = Widened<T>;
  using Total = OnlineSoftmax<Real>;
  const CachedRow<T> row(plan, out, x);

  // The sum so far is exp(top) * (ties + others). Only a logarithm needs the ties with the top counted apart.
  Real top = Total::none().top, ties = 0, others = 0;
  row.read([&](const auto& pack) {
    const Real old_top = top;
#pragma unroll
    for (const T value : pack.at) top = std::fmax(top, widen(value));
    const Real origin = top == Total::none().top ? 0 : top;
    if (Logarithm && top > old_top) others += std::exchange(ties, 0);
    others *= exp_of_negative(old_top - origin);
#pragma unroll
    for (const T value : pack.at) {
      const bool is_tie = Logarithm && widen(value) == top;
      const Real term = exp_of_negative(widen(value) - origin);
      if (is_tie) ties += 1;
      else others += term;
    }
  });
  const Total total = row.total(Total{top, (ties - 1) + others}, Total::none(), std::plus());
  const SoftmaxEpilogue<T, Real> epilogue{Logarithm};
  const Real scale = epilogue.scale_for(total, epilogue.logarithm);
  row.write([&](auto& pack, int /*column*/) {
#pragma unroll
    for (T& value : pack.at) value = epilogue.scaled(value, total.top, scale);
  });
}

/// Returns false, having done nothing, unless the rows are contiguous and suit a block each.
template <class T>
bool softmax_by_rows(Cuda launch, const Operand& out, const Operand& x, int axis, bool logarithm) {
  const LoopAxis<2> row = axis_of(axis, out.layout, x.layout);
  const Loop<2> starts = loop_around(axis, out.layout, x.layout).merged();
  if (row.strides != Offsets<2>{1, 1} || row.extent * sizeof(T) > kMaxRowBytes ||
      (row.extent <= kMaxTiledLength && starts.size() > kFewRows)) {
    return false;
  }
  const RowsPlan plan(starts, row.extent, sizeof(T));
  launch_kernel(launch, logarithm ? softmax_row<T, true> : softmax_row<T, false>, plan.grid, plan, out.as<T>(),
                x.as<T>());
  return true;
}

}  // namespace ndops::detail::normalizing
