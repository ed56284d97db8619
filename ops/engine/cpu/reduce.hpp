// The CPU's reduction engine. Where there are too few TADs to keep threads busy, each is cut into parts by a rule of
// shape alone, and the parts are combined in order: so the result does not depend on the number of threads.
#pragma once

#include <span>

#include "ops/engine/backend.hpp"
#include "ops/engine/cpu/tasks.hpp"
#include "ops/engine/cpu/tile.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/engine/reduction.hpp"

namespace ndops::detail {

struct ReducePlan {
  /// The most values that a Partial takes, and the most TADs that advance together.
  static constexpr std::int64_t kRun = 4096, kColumns = 1024;

  ReducePlan(const Reduction& job, bool with_positions, std::int64_t longest_dense_run);

  /// The reduced axis and the kept one that are fastest in memory.
  LoopAxis<2> slice, columns;
  /// A task has this many neighbouring TADs. If `abreast`, they are closer than a slice's elements, and advance
  /// together.
  std::int64_t group;
  bool abreast;
  /// The most steps along `slice` in a run.
  std::int64_t run;
  /// The runs of a TAD. Offsets: the input, the position in the TAD, and the step along `slice`.
  Loop<3> runs;
  std::int64_t parts = 1, runs_per_part;
  /// Offsets: the input, the output, the first column, the part, and the number of the first TAD.
  Loop<5> tasks;
};

/// Folds one run of each of some TADs that lie side by side. Those that have a faster way specialise it.
template <class Reducer>
class ColumnFold {
 public:
  ColumnFold(const Reducer& reducer, int count) : reducer_(reducer), count_(count) {
    std::fill_n(partials_, count, reducer.start());
  }
  void add(const typename Reducer::Value* row, int number) {
    for (int c = 0, count = count_; c < count; ++c) reducer_.add(partials_[c], row[c], number);
  }
  const typename Reducer::Partial& partial(int c) const { return partials_[c]; }
  std::span<typename Reducer::Partial> partials() { return {partials_, static_cast<std::size_t>(count_)}; }

 private:
  Reducer reducer_;
  int count_;
  typename Reducer::Partial partials_[ReducePlan::kColumns];
};

/// Adds `rows` dense rows, `pitch` apart, to a fold.
template <class Fold, class Value>
[[gnu::noinline]] void add_rows(Fold& fold, const Value* first, std::int64_t pitch, int number, int rows) {
  vectorised([=, &fold] {
    for (int i = 0; i < rows; ++i) fold.add(first + i * pitch, number + i);
  });
}

/// Runs shorter than this are not worth a call of a vector kernel.
inline constexpr int kMinVectorRun = 8;

/// Folds a dense run in order, for a reducer that wants no positions.
template <class Reducer>
auto fold_one_by_one(const Reducer& reducer, const typename Reducer::Value* values, int count) {
  auto partial = reducer.start();
  for (int i = 0; i < count; ++i) reducer.add(partial, values[i], i);
  return reducer.finish(partial, 0, 0);
}

/// Folds a dense run of one TAD, as the columns of a matrix so that vectors can add abreast. `first` is the position of
/// its first value, and `index_stride` the distance between positions. Reducers that have a faster way overload it.
template <class Reducer>
auto fold_run(const Reducer& reducer, const typename Reducer::Value* values, int count, std::int64_t first,
              std::int64_t index_stride) {
  constexpr int kAbreast = 64;
  const int rows = count >= 4 * kAbreast ? count / kAbreast : 0;
  auto state = reducer.identity();
  if (rows > 0) {
    ColumnFold<Reducer> fold(reducer, kAbreast);
    add_rows(fold, values, kAbreast, 0, rows);
    for (int c = 0; c < kAbreast; ++c) {
      state =
          reducer.combine(state, reducer.finish(fold.partial(c), first + c * index_stride, kAbreast * index_stride));
    }
  }
  auto rest = reducer.start();
  for (int i = rows * kAbreast; i < count; ++i) reducer.add(rest, values[i], i);
  return count > rows * kAbreast ? reducer.combine(state, reducer.finish(rest, first, index_stride)) : state;
}

/// Folds a dense run of each of `tads` TADs, `across` apart, into their states. It too may be overloaded.
template <class Reducer>
void fold_runs(const Reducer& reducer, typename Reducer::State* states, int tads, std::int64_t across,
               const typename Reducer::Value* values, int count, std::int64_t first, std::int64_t index_stride) {
  for (int c = 0; c < tads; ++c) {
    states[c] = reducer.combine(states[c], fold_run(reducer, values + c * across, count, first, index_stride));
  }
}

/// A reducer whose `fold_runs` can take more specialises this.
template <class Reducer>
inline constexpr std::int64_t kMaxDenseRun = ReducePlan::kRun;

/// One task: a part of each of `count` TADs.
template <class Reducer>
void reduce_part(const ReducePlan& plan, const Reducer& reducer, const typename Reducer::Value* in, std::int64_t part,
                 int count, typename Reducer::State* states) {
  using Value = typename Reducer::Value;
  const auto [step, index_stride] = plan.slice.strides;
  Value gathered[ReducePlan::kRun];
  const auto dense = [&](const Value* values, std::int64_t stride, int length) -> const Value* {
    if (stride == 1) return values;
    move_tile(gathered, {0, 1}, values, {0, stride}, {1, length}, sizeof(Value));
    return gathered;
  };
  const auto add_run = [&](const Offsets<3>& at) {
    const auto length = static_cast<int>(std::min(plan.run, plan.slice.extent - at[2]));
    const std::int64_t across = plan.columns.strides[0];
    if (!plan.abreast) {
      const int together = step == 1 ? count : 1;
      for (int c = 0; c < count; c += together) {
        fold_runs(reducer, states + c, together, across, dense(in + at[0] + c * across, step, length), length, at[1],
                  index_stride);
      }
      return;
    }
    ColumnFold<Reducer> fold(reducer, count);
    const int rows = across == 1 ? length : 1;
    for (int i = 0; i < length; i += rows) add_rows(fold, dense(in + at[0] + i * step, across, count), step, i, rows);
    for (int c = 0; c < count; ++c)
      states[c] = reducer.combine(states[c], reducer.finish(fold.partial(c), at[1], index_stride));
  };
  std::fill_n(states, count, reducer.identity());
  plan.runs.for_each(part * plan.runs_per_part, std::min((part + 1) * plan.runs_per_part, plan.runs.size()), add_run);
}

template <class Reducer>
void reduce(Cpu launch, const Reduction& job, const Reducer& reducer) {
  using State = typename Reducer::State;
  const auto* in = job.in.as<typename Reducer::Value>();
  const std::int64_t tads = job.out.size(), size = job.in.size();
  if (tads == 1 && size <= ReducePlan::kRun && job.in.layout.is_dense()) {  // too small to be worth a plan
    State state = reducer.identity();
    fold_runs(reducer, &state, 1, 0, in, static_cast<int>(size), 0, 1);
    return reducer.store(job.out.data, 0, state);
  }

  const ReducePlan plan(job, Reducer::kWantsPositions, kMaxDenseRun<Reducer>);
  const auto width_at = [&](const Offsets<5>& at) {
    return static_cast<int>(std::min(plan.group, plan.columns.extent - at[2]));
  };
  const auto store = [&](const Offsets<5>& at, const State* states) {
    for (int c = 0, count = width_at(at); c < count; ++c)
      reducer.store(job.out.data, at[1] + c * plan.columns.strides[1], states[c]);
  };

  State* parts = launch->scratch<State>(plan.parts > 1 ? plan.parts * tads : 0);
  parallel_for_each(threads_for(size), plan.tasks, [&](const Offsets<5>& at) {
    State own[ReducePlan::kColumns];
    State* states = plan.parts > 1 ? parts + at[3] * tads + at[4] : own;
    reduce_part(plan, reducer, in + at[0], at[3], width_at(at), states);
    if (plan.parts == 1) store(at, states);
  });
  if (plan.parts == 1) return;
  for (std::int64_t part = 1; part < plan.parts; ++part) {
    for (std::int64_t tad = 0; tad < tads; ++tad) parts[tad] = reducer.combine(parts[tad], parts[part * tads + tad]);
  }
  plan.tasks.for_each(0, plan.tasks.size() / plan.parts, [&](const Offsets<5>& at) { store(at, parts + at[4]); });
}

}  // namespace ndops::detail
