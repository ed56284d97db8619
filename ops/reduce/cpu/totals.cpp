#include "ops/reduce/totals.hpp"

#include "ops/common/cpu/reduce.hpp"
#include "ops/reduce/cpu/kernels.hpp"
#include "ops/search/cpu/kernels.hpp"

namespace ndops {
namespace reducers {

template <Floating T>
double fold_run(const Lifted<T, Adding<double>, Itself<double>>&, const T* values, int count, std::int64_t,
                std::int64_t) {
  return sum_of(values, count);
}

template <class T>
auto fold_run(const Lifted<T, Highest<T>, Ranked<T>>& reducer, const T* values, int count, std::int64_t, std::int64_t) {
  return reducer.extreme.rank(values[first_extreme(values, count, reducer.extreme)]);
}

}  // namespace reducers

// The hardware fetches ahead only in long streams, and a double has digits to spare for narrower floats.
template <Floating T>
  requires(sizeof(T) < 8)
inline constexpr std::int64_t
    kLongestDenseRun<reducers::Lifted<T, reducers::Adding<double>, reducers::Itself<double>>> = 1 << 16;

void helpers::reduce_total(Cpu on, const Reduction& job, Total kind) {
  reducers::reduce_total<reducers::OnCpu>(on, job, kind);
}

}  // namespace ndops
