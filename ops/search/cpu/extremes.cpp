// argmax, argmin and ismax, by the reduction engine.
#include "ops/engine/copy.hpp"
#include "ops/engine/cpu/first_extreme.hpp"
#include "ops/engine/cpu/reduce.hpp"
#include "ops/search/first_extreme.hpp"
#include "ops/search/first_number.hpp"

namespace ndops::detail {

template <class T>
auto fold_run(const FirstExtreme<T>& reducer, const T* values, int count, std::int64_t first,
              std::int64_t index_stride) {
  const int best = first_extreme(values, count, reducer.extreme);
  return typename FirstExtreme<T>::State{reducer.extreme.ordered_key(values[best]), first + best * index_stride};
}

/// Ranks and numbers are kept apart, so that vectors can hold them.
template <class T>
  requires(!FirstExtreme<T>::kShares)
class ColumnFold<FirstExtreme<T>> {
 public:
  ColumnFold(const FirstExtreme<T>& reducer, int count) : extreme_(reducer.extreme), count_(count) {
    std::fill_n(ranks_, count, Extreme<T>::lowest());
    std::fill_n(numbers_, count, 0);
  }
  void add(const T* __restrict row, int number) {
    const Extreme<T> extreme = extreme_;
    for (int c = 0, count = count_; c < count; ++c) {
      const auto rank = extreme.ordered_key(row[c]), held = ranks_[c];
      const int wins = -int{Extreme<T>::beats(rank, held)};
      ranks_[c] = wins != 0 ? rank : held;
      numbers_[c] = std::max(numbers_[c], number & wins);
    }
  }
  typename FirstExtreme<T>::Partial partial(int c) const { return {ranks_[c], numbers_[c]}; }

 private:
  Extreme<T> extreme_;
  int count_;
  typename Extreme<T>::OrderedKey ranks_[ReducePlan::kColumns];
  int numbers_[ReducePlan::kColumns];
};

void helpers::find_extreme_numbers(Cpu launch, const Reduction& job, Seek seek) {
  detail::find_extreme_numbers(launch, job, seek);
}

void helpers::find_extremes(Cpu launch, const Reduction& job, Seek seek) {
  switch_first_extreme(job, seek, [&](const auto& reducer) { reduce(launch, job, reducer); });
}

void helpers::ismax(Cpu launch, const Operand& out, const Operand& x, AxisSet axes) {
  const Tads tads = tads_of(out.layout, axes);
  const Operand positions = launch->scratch(DType::int64, tads.starts.shape());
  find_extremes(launch, {positions, x, axes}, Seek::maximum);
  fill_bits(launch, out, 0);
  const Loop<1> within = loop_over(tads.tad).merged();
  switch_width(out.dtype, [&]<class T>(T) {
    const auto one = static_cast<T>(bits_of(1, out.dtype));
    const Loop<2> starts = loop_over(tads.starts, positions.layout).merged();
    parallel_for_each(threads_for(out.size()), starts, [&](const Offsets<2>& start) {
      const std::int64_t position = positions.as<std::int64_t>()[start[1]];
      T* tad = out.as<T>() + start[0];
      if (within.rank() == 1) tad[position * within[0].strides[0]] = one;
      else within.for_each(position, position + 1, [&](const Offsets<1>& at) { tad[at[0]] = one; });
    });
  });
}

}  // namespace ndops::detail
