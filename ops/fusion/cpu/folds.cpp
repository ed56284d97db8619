#include "ops/fusion/cpu/folds.hpp"

#include <algorithm>
#include <ndops/type_switch.hpp>

#include "ops/element/exact.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/fusion/fold.hpp"

namespace ndops::detail::fusion {
namespace {

template <class F, class Term, class T = Widest<Term>>
T fold_row(const Term* values, std::int64_t count) {
  T total = identity_of<F, T>();
  std::int64_t i = 0;
  if (count >= kLanes) {
    T lanes[kLanes];
    std::copy_n(values, kLanes, lanes);
    for (i = kLanes; i + kLanes <= count; i += kLanes) {
      for (int k = 0; k < kLanes; ++k) lanes[k] = F()(lanes[k], T{values[i + k]});
    }
    for (int half = kLanes / 2; half > 0; half /= 2) {
      for (int k = 0; k < half; ++k) lanes[k] = F()(lanes[k], lanes[k + half]);
    }
    total = lanes[0];
  }
  for (; i < count; ++i) total = F()(total, T{values[i]});
  return total;
}

template <class F, class Term, class T = Widest<Term>>
void add_tile(void* totals, const void* values, TileShape shape, TileAxes axes) {
  if (axes.reduces_rows && axes.reduces_columns) shape = {1, shape.rows * shape.columns};
  const std::int64_t pitch = axes.reduces_rows ? 0 : axes.totals_of(shape).columns;
  vectorised([=] {
    for (std::int64_t r = 0; r < shape.rows; ++r) {
      T* __restrict to = static_cast<T*>(totals) + r * pitch;
      const Term* __restrict row = static_cast<const Term*>(values) + r * shape.columns;
      if (axes.reduces_columns) {
        *to = F()(*to, fold_row<F>(row, shape.columns));
      } else {
        for (std::int64_t c = 0; c < shape.columns; ++c) to[c] = F()(to[c], T{row[c]});
      }
    }
  });
}

template <class T>
void store_totals(const Operand& out, std::int64_t offset, TileStrides strides, void* totals, TileShape shape,
                  double divisor) {
  if constexpr (Floating<T>) {
    if (divisor != 1)
      std::for_each_n(static_cast<T*>(totals), shape.rows * shape.columns, [=](T& total) { total /= divisor; });
  }
  switch_dtype(out.dtype, [&]<class Out>(Out) {
    if constexpr (Floating<Out> == Floating<T>) {
      for (std::int64_t r = 0; r < shape.rows; ++r) {
        Out* to = out.as<Out>() + offset + r * strides.row;
        const T* row = static_cast<const T*>(totals) + r * shape.columns;
        for (std::int64_t c = 0; c < shape.columns; ++c) to[c * strides.column] = convert<Out>(row[c]);
      }
    }
  });
}

}  // namespace

TileFold::TileFold(Fold kind, DType terms) {
  const auto choose = [&]<class Term>(Term) {
    using T = Widest<Term>;
    const auto with = [&]<class F>(F) {
      start = [](void* totals, std::int64_t count) {
        std::fill_n(static_cast<T*>(totals), count, identity_of<F, T>());
      };
      add = add_tile<F, Term>;
    };
    if (kind == Fold::minimum) with(elementwise::Minimum());
    else if (kind == Fold::maximum) with(elementwise::Maximum());
    else with(elementwise::Add());
    store = store_totals<T>;
  };
  if (terms == DType::float32) choose(float{});
  else if (terms == DType::float64) choose(double{});
  else if (terms == DType::int64) choose(std::int64_t{});
  else choose(std::uint64_t{});
}

}  // namespace ndops::detail::fusion
