// Sums of floats in Highway, with several accumulators.
#include "ops/reduce/cpu/sums.hpp"

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/reduce/cpu/sums.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include "ops/engine/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::detail::HWY_NAMESPACE {

template <class T>
HWY_INLINE auto load_doubles(const T* values) {
  const hn::ScalableTag<double> d;
  if constexpr (sizeof(T) == 8) return hn::LoadU(d, values);
  else return hn::PromoteTo(d, load_widened(hn::Rebind<float, decltype(d)>(), values));
}

template <class T>
HWY_INLINE double add_up(const T* values, int count) {
  const hn::ScalableTag<double> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const auto load = [&](int i) HWY_ATTR { return load_doubles(values + i); };
  auto a = hn::Zero(d), b = a;
  // Four streams keep more lines on their way from memory than one does.
  const int quarter = count / (4 * lanes) * lanes;
  for (int i = 0; i < quarter; i += lanes) {
    a = hn::Add(a, hn::Add(load(i), load(i + quarter)));
    b = hn::Add(b, hn::Add(load(i + 2 * quarter), load(i + 3 * quarter)));
  }
  int i = 4 * quarter;
  for (; i + lanes <= count; i += lanes) a = hn::Add(a, load(i));
  double total = hn::ReduceSum(d, hn::Add(a, b));
  for (; i < count; ++i) total += widen(values[i]);
  return total;
}

template <class T>
void total_rows(double* totals, const DenseRows<T>& matrix) {
  const auto [first, pitch, rows, columns] = matrix;
  for (int r = 0; r < rows; ++r) totals[r] += add_up(first + r * pitch, columns);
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

}  // namespace ndops::detail
#endif
