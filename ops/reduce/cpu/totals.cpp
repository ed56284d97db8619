// Runs the reducers of ../totals.hpp on the CPU's engine, with vector kernels for sums and extremes.
#include "ops/reduce/totals.hpp"

#include "ops/engine/cpu/first_extreme.hpp"
#include "ops/engine/cpu/reduce.hpp"
#include "ops/reduce/cpu/sums.hpp"

namespace ndops::detail {
namespace reducers {

template <Floating T>
using FloatSum = Lifted<T, Adding<double>, Itself<double>>;

template <Floating T>
void fold_runs(const FloatSum<T>& reducer, double* totals, int tads, std::int64_t across, const T* values, int count,
               std::int64_t, std::int64_t) {
  if (count >= kMinVectorRun) return add_up_rows<T>(totals, {values, across, tads, count});
  for (int c = 0; c < tads; ++c) totals[c] += fold_one_by_one(reducer, values + c * across, count);
}

template <Floating T>
void add_rows(ColumnFold<FloatSum<T>>& fold, const T* first, std::int64_t pitch, int /*number*/, int rows) {
  add_up_columns<T>(fold.partials().data(), {first, pitch, rows, static_cast<int>(fold.partials().size())});
}

template <NarrowFloat T>
using Norm = Lifted<T, AddingSquares<PlainSquares<double>>, Squared<PlainSquares<double>>>;

template <NarrowFloat T>
void fold_runs(const Norm<T>& reducer, PlainSquares<double>* totals, int tads, std::int64_t across, const T* values,
               int count, std::int64_t, std::int64_t) {
  if (count >= kMinVectorRun) return add_up_squares<T>(totals, {values, across, tads, count});
  for (int c = 0; c < tads; ++c) totals[c] = totals[c] + fold_one_by_one(reducer, values + c * across, count);
}

template <class T>
auto fold_run(const Lifted<T, Highest<T>, Ranked<T>>& reducer, const T* values, int count, std::int64_t, std::int64_t) {
  return reducer.extreme.ordered_key(values[first_extreme(values, count, reducer.extreme)]);
}

}  // namespace reducers

// The hardware fetches ahead only in long streams, and a double has digits to spare for narrower floats.
template <NarrowFloat T>
inline constexpr std::int64_t kMaxDenseRun<reducers::FloatSum<T>> = 1 << 16;

void helpers::reduce_total(Cpu launch, const Reduction& job, Total kind) {
  reducers::reduce_total<reducers::OnCpu>(launch, job, kind);
}

}  // namespace ndops::detail
