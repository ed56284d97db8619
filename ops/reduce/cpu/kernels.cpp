#include "ops/reduce/cpu/kernels.hpp"

#include <cmath>

#include "ops/common/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/reduce/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
// This must follow that.
#include <hwy/contrib/math/math-inl.h>

#include "ops/common/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ndops::HWY_NAMESPACE {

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

// Three passes: the maximum, the exponentials and their sum, and the scaling. The lane waits in scratch, padded with
// -inf.
template <class T>
HWY_FLATTEN void normalise(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch) {
  using Real = Widened<T>;
  constexpr std::int64_t kRun = 256;  // of additions in Real
  const hn::CappedTag<Real, kSoftmaxSpare> d;
  const auto nothing = hn::Set(d, -INFINITY);

  auto highest = nothing;
  for_each_vector(d, count, [&](std::int64_t i, std::size_t n) HWY_ATTR {
    const auto x = hn::IfThenElse(hn::FirstN(d, n), load_widened(d, values + i, n), nothing);
    highest = hn::Max(highest, x);
    hn::StoreU(x, d, scratch + i);
  });
  const auto top = hn::MaxOfLanes(d, highest);

  // A lane that is all -inf, or has +inf or NaN, gets a NaN here, which the sum spreads.
  const auto least = hn::Set(d, sizeof(Real) == 4 ? -104 : -746);
  double sum = 0;
  for (std::int64_t first = 0; first < count; first += kRun) {
    auto run = hn::Zero(d);
    for (std::int64_t i = first; i < std::min(first + kRun, count); i += hn::Lanes(d)) {
      const auto below = hn::Sub(hn::LoadU(d, scratch + i), top);
      const auto vanishes = hn::Lt(below, least);  // kept from Exp, where subnormals would be slow
      const auto exponential = hn::IfThenZeroElse(vanishes, hn::Exp(d, hn::IfThenZeroElse(vanishes, below)));
      run = hn::Add(run, hn::IfThenElse(hn::IsNaN(below), below, exponential));
      hn::StoreU(logarithm ? below : exponential, d, scratch + i);
    }
    sum += hn::ReduceSum(d, run);
  }

  const auto scale = hn::Set(d, static_cast<Real>(logarithm ? std::log(sum) : 1 / sum));
  for_each_vector(d, count, [&](std::int64_t i, std::size_t n) HWY_ATTR {
    const auto x = hn::LoadU(d, scratch + i);
    store_narrowed(d, logarithm ? hn::Sub(x, scale) : hn::Mul(x, scale), out + i, n);
  });
}

}  // namespace ndops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ndops {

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
void softmax_of(T* out, const T* values, std::int64_t count, bool logarithm, Widened<T>* scratch) {
  HWY_EXPORT_T(table, normalise<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(out, values, count, logarithm, scratch);
}
template void softmax_of(float16*, const float16*, std::int64_t, bool, float*);
template void softmax_of(bfloat16*, const bfloat16*, std::int64_t, bool, float*);
template void softmax_of(float*, const float*, std::int64_t, bool, float*);
template void softmax_of(double*, const double*, std::int64_t, bool, double*);

}  // namespace ndops
#endif
