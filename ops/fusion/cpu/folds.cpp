#include "ops/fusion/cpu/folds.hpp"

#include <algorithm>

#include "ops/engine/cpu/vectorised.hpp"
#include "ops/engine/reducers.hpp"
#include "ops/fusion/fold.hpp"

namespace ndops::detail::fusion {
namespace {

/// A row is folded in this many lanes on every target, so that its total does not depend on the vectors' width.
constexpr int kLanes = 16;

template <class T, class F>
T fold_row(const T* values, std::int64_t count) {
  T total = identity_of<F, T>();
  std::int64_t i = 0;
  if (count >= kLanes) {
    T lanes[kLanes];
    std::copy_n(values, kLanes, lanes);
    for (i = kLanes; i + kLanes <= count; i += kLanes) {
      for (int k = 0; k < kLanes; ++k) lanes[k] = F()(lanes[k], values[i + k]);
    }
    for (int half = kLanes / 2; half > 0; half /= 2) {
      for (int k = 0; k < half; ++k) lanes[k] = F()(lanes[k], lanes[k + half]);
    }
    total = lanes[0];
  }
  for (; i < count; ++i) total = F()(total, values[i]);
  return total;
}

template <class T, class F>
void add_tile(void* totals, const void* values, TileShape shape, TileAxes axes) {
  if (axes.reduces_rows && axes.reduces_columns) shape = {1, shape.rows * shape.columns};
  const std::int64_t pitch = axes.reduces_rows ? 0 : axes.totals_of(shape).columns;
  vectorised([=] {
    for (std::int64_t r = 0; r < shape.rows; ++r) {
      T* __restrict to = static_cast<T*>(totals) + r * pitch;
      const T* __restrict row = static_cast<const T*>(values) + r * shape.columns;
      if (axes.reduces_columns) {
        *to = F()(*to, fold_row<T, F>(row, shape.columns));
      } else {
        for (std::int64_t c = 0; c < shape.columns; ++c) to[c] = F()(to[c], row[c]);
      }
    }
  });
}

template <class T>
void store_totals(const Operand& out, std::int64_t offset, TileStrides strides, const void* totals, TileShape shape,
                  double divisor) {
  const T* total = static_cast<const T*>(totals);
  const DType dtype = out.dtype;
  void* const data = out.data;
  for (std::int64_t r = 0; r < shape.rows; ++r) {
    for (std::int64_t c = 0; c < shape.columns; ++c, ++total) {
      const std::int64_t at = offset + r * strides.row + c * strides.column;
      if constexpr (Floating<T>) reducers::store_float(dtype, data, at, divisor == 1 ? *total : *total / divisor);
      else reducers::store_integer(dtype, data, at, *total);
    }
  }
}

}  // namespace

TileFold::TileFold(Fold kind, DType accumulator) {
  const auto choose = [&]<class T>(T) {
    const auto with = [&]<class F>(F) {
      start = [](void* totals, std::int64_t count) {
        std::fill_n(static_cast<T*>(totals), count, identity_of<F, T>());
      };
      add = add_tile<T, F>;
    };
    if (kind == Fold::minimum) with(elementwise::Minimum());
    else if (kind == Fold::maximum) with(elementwise::Maximum());
    else with(elementwise::Add());
    store = store_totals<T>;
  };
  if (accumulator == DType::float64) choose(double{});
  else if (accumulator == DType::int64) choose(std::int64_t{});
  else choose(std::uint64_t{});
}

}  // namespace ndops::detail::fusion
