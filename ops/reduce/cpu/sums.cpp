// Sums of floats in Highway, with several accumulators.
#include "ops/reduce/cpu/sums.hpp"

#include "ops/engine/cpu/highway.hpp"
#include "ops/engine/cpu/reduce.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/reduce/cpu/sums.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include "ops/engine/cpu/exponentials-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

template <class T>
HWY_INLINE auto load_doubles(const T* values, std::size_t count = hn::MaxLanes(hn::ScalableTag<double>())) {
  const hn::ScalableTag<double> d;
  if constexpr (sizeof(T) == 8) return load_widened(d, values, count);
  else return hn::PromoteTo(d, load_widened(hn::Rebind<float, decltype(d)>(), values, count));
}

/// The sum of `term` of each value.
template <class T, class Term>
HWY_INLINE double add_up(const T* values, int count, Term term) {
  constexpr int kMinStreamedBytes = 16 << 10;
  const hn::ScalableTag<double> d;
  const int lanes = static_cast<int>(hn::Lanes(d)), quarter = count / (4 * lanes) * lanes;
  // Four streams keep more lines on their way from memory than one does, if each is long enough to be prefetched.
  const bool streams = count * int{sizeof(T)} >= kMinStreamedBytes;
  const int apart = streams ? quarter : lanes, step = streams ? lanes : 4 * lanes;
  const auto at = [&](const T* first) HWY_ATTR { return term(load_doubles(first)); };
  auto a = hn::Zero(d), b = a;
  const T* next = values;
  for (int i = 0; i < quarter; i += lanes, next += step) {
    if (!streams) {
      for (int ahead = 0; ahead < 4 * lanes; ahead += 64 / sizeof(T)) prefetch_ahead(next + ahead);
    }
    a = hn::Add(a, hn::Add(at(next), at(next + apart)));
    b = hn::Add(b, hn::Add(at(next + 2 * apart), at(next + 3 * apart)));
  }
  for_each_vector(d, count - 4 * quarter, [&](std::int64_t i, std::size_t n) HWY_ATTR {
    a = hn::Add(a, hn::IfThenElseZero(hn::FirstN(d, n), term(load_doubles(values + 4 * quarter + i, n))));
  });
  return hn::ReduceSum(d, hn::Add(a, b));
}

template <class T>
void total_rows(double* totals, const DenseRows<T>& matrix) {
  const auto [first, pitch, rows, columns] = matrix;
  for (int r = 0; r < rows; ++r) totals[r] += add_up(first + r * pitch, columns, [](auto x) HWY_ATTR { return x; });
}

template <class T>
void total_squares(reducers::PlainSquares<double>* totals, const DenseRows<T>& matrix) {
  const auto [first, pitch, rows, columns] = matrix;
  for (int r = 0; r < rows; ++r)
    totals[r].sum += add_up(first + r * pitch, columns, [](auto x) HWY_ATTR { return hn::Mul(x, x); });
}

template <class T>
double total_distances(const T* values, int count, double origin, bool squared) {
  const auto distance = [=](auto x) HWY_ATTR { return hn::Sub(x, hn::Set(hn::ScalableTag<double>(), origin)); };
  if (!squared) return add_up(values, count, distance);
  return add_up(values, count, [&](auto x) HWY_ATTR { return hn::Mul(distance(x), distance(x)); });
}

template <class T>
HWY_FLATTEN reducers::OnlineSoftmax<double> total_exponentials(const T* values, int count) {
  const hn::ScalableTag<Widened<T>> d;
  HWY_ALIGN Widened<T> row[ReducePlan::kRun];
  const auto top = stage_row(d, row, values, count);
  return {hn::GetLane(top), sum_of_exponentials(d, row, count, top, [](std::int64_t, auto, auto) HWY_ATTR {})};
}

// Here too there are four streams, a quarter of the rows apart.
template <class T>
void total_columns(double* totals, const DenseRows<T>& matrix) {
  const auto [first, pitch, rows, columns] = matrix;
  const hn::ScalableTag<double> d;
  const int lanes = static_cast<int>(hn::Lanes(d)), quarter = rows / 4, whole = columns / lanes * lanes;
  const std::int64_t apart = quarter * pitch;
  for (int r = 0; r < quarter; ++r) {
    const T* row = first + r * pitch;
    for (int c = 0; c < whole; c += lanes) {
      const auto one = hn::Add(load_doubles(row + c), load_doubles(row + c + apart));
      const auto other = hn::Add(load_doubles(row + c + 2 * apart), load_doubles(row + c + 3 * apart));
      hn::StoreU(hn::Add(hn::LoadU(d, totals + c), hn::Add(one, other)), d, totals + c);
    }
    for (int c = whole; c < columns; ++c) {
      const auto at = [&](int stream) -> double { return widen(row[c + stream * apart]); };
      totals[c] += (at(0) + at(1)) + (at(2) + at(3));
    }
  }
  for (int r = 4 * quarter; r < rows; ++r) {
    for (int c = 0; c < columns; ++c) totals[c] += widen(first[r * pitch + c]);
  }
}

}  // namespace ndops::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops::detail {

template <class T>
void add_up_rows(double* totals, const DenseRows<T>& matrix) {
  HWY_EXPORT_T(table, total_rows<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(totals, matrix);
}
template void add_up_rows(double*, const DenseRows<float16>&);
template void add_up_rows(double*, const DenseRows<bfloat16>&);
template void add_up_rows(double*, const DenseRows<float>&);
template void add_up_rows(double*, const DenseRows<double>&);

template <class T>
void add_up_columns(double* totals, const DenseRows<T>& matrix) {
  HWY_EXPORT_T(table, total_columns<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(totals, matrix);
}
template void add_up_columns(double*, const DenseRows<float16>&);
template void add_up_columns(double*, const DenseRows<bfloat16>&);
template void add_up_columns(double*, const DenseRows<float>&);
template void add_up_columns(double*, const DenseRows<double>&);

template <class T>
void add_up_squares(reducers::PlainSquares<double>* totals, const DenseRows<T>& matrix) {
  HWY_EXPORT_T(table, total_squares<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(totals, matrix);
}
template void add_up_squares(reducers::PlainSquares<double>*, const DenseRows<float16>&);
template void add_up_squares(reducers::PlainSquares<double>*, const DenseRows<bfloat16>&);
template void add_up_squares(reducers::PlainSquares<double>*, const DenseRows<float>&);

template <class T>
double add_up_distances(const T* values, int count, double origin, bool squared) {
  HWY_EXPORT_T(table, total_distances<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(values, count, origin, squared);
}
template double add_up_distances(const float16*, int, double, bool);
template double add_up_distances(const bfloat16*, int, double, bool);
template double add_up_distances(const float*, int, double, bool);

template <class T>
reducers::OnlineSoftmax<double> add_up_exponentials(const T* values, int count) {
  HWY_EXPORT_T(table, total_exponentials<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(values, count);
}
template reducers::OnlineSoftmax<double> add_up_exponentials(const float16*, int);
template reducers::OnlineSoftmax<double> add_up_exponentials(const bfloat16*, int);
template reducers::OnlineSoftmax<double> add_up_exponentials(const float*, int);
template reducers::OnlineSoftmax<double> add_up_exponentials(const double*, int);

}  // namespace ndops::detail
#endif
