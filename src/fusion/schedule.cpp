// List scheduling, from the last call to the first. Each call joins the latest kernel that it can, which is that of
// its readers if nothing stands between them, so its result stays out of memory.
#include "src/fusion/schedule.hpp"

#include <algorithm>
#include <utility>

namespace ndops::detail {
namespace {

using View = Tape::View;

/// A reused row is not shared out, so fewer rows than the first must be no longer than the second.
constexpr std::int64_t kManyRows = 256, kShortRow = 1 << 12;

bool is_scalar(const View* view) { return view->layout.size() == 1; }

/// What the calls that have been placed ask of one whose result they read. Groups are numbered from the last to run.
struct Readers {
  static constexpr int kNone = -1, kSeveral = -2;

  void add(int group, bool through_memory) {
    first_possible = std::max(first_possible, group + (through_memory ? 1 : 0));
    only_group = only_group == kNone || only_group == group ? group : kSeveral;
  }

  int first_possible = 0;
  int only_group = kNone;
};

class Scheduler {
 public:
  Scheduler(const Tape& tape, std::span<const Deferred> calls, KernelLimits limits)
      : tape_(tape), calls_(calls), limits_(limits), readers_(calls.size()), repeats_(calls.size()) {}

  std::vector<CallGroup> run() {
    find_repeats();
    find_row_values();
    for (int call = static_cast<int>(calls_.size()) - 1; call >= 0; --call) {
      if (calls_[call].is_wanted || readers_[call].only_group != Readers::kNone) place(call);
    }
    std::ranges::reverse(groups_);
    for (CallGroup& group : groups_) {
      std::ranges::reverse(group.calls);
      std::ranges::reverse(group.stored);
      std::ranges::stable_sort(group.sources, {}, [&](const View* view) {
        const std::shared_ptr<Buffer> buffer = is_scalar(view) ? tape_.buffer(view->storage) : nullptr;
        return std::pair(is_scalar(view), buffer && buffer->is_constant());
      });
    }
    return std::move(groups_);
  }

 private:
  const Tape::Step& step(int call) const { return tape_.steps()[call]; }
  bool folds(int call) const { return calls_[call].operation.fold != Fold::none; }
  const ShapeInfo& looped(int call) const { return (folds(call) ? step(call).inputs : step(call).outputs)[0].layout; }

  bool is_held(int call) const { return tape_.buffer(step(call).outputs[0].storage) != nullptr; }

  /// Finds the calls whose work would repeat an earlier kernel's. The first held result after such work is stored, so
  /// that no loop does it over and over.
  void find_repeats() {
    for (std::size_t call = 0; call < calls_.size(); ++call) {
      repeats_[call] = !calls_[call].is_done &&
                       (calls_[call].was_computed || std::ranges::any_of(calls_[call].producers, [&](int producer) {
                          return producer != Deferred::kNone && repeats_[producer] && !is_held(producer);
                        }));
    }
  }

  /// Whether a fold is of rows that a kernel can go over again, and its result broadcasts along those.
  bool folds_rows(int call) const {
    const Shape &from = looped(call).shape(), &to = step(call).outputs[0].layout.shape();
    const std::int64_t rows = step(call).outputs[0].layout.size(), length = looped(call).size() / rows;
    if (length < limits_.min_reused_row || length > limits_.max_reused_row ||
        (rows < kManyRows && length > kShortRow) || (!limits_.reuses_planes && length != from.back())) {
      return false;
    }
    if (to.size() != from.size()) return rows == 1 && to.size() < from.size();
    return std::all_of(std::ranges::mismatch(from, to).in2, to.end(), [](std::int64_t extent) { return extent == 1; });
  }

  /// Finds the results that have one element for each row of such a fold.
  void find_row_values() {
    for (int call = 0; call < std::ssize(calls_); ++call) {
      if (calls_[call].is_done) continue;
      const Shape* rows = folds(call) && folds_rows(call) ? &looped(call).shape() : nullptr;
      for (const int producer : calls_[call].producers) {
        if (!folds(call) && producer != Deferred::kNone && rows_of(producer) != nullptr &&
            step(producer).outputs[0].layout.shape() == looped(call).shape()) {
          rows = rows_of(producer);
        }
      }
      if (rows == nullptr) continue;
      rows_.resize(calls_.size());
      rows_[call] = rows;
    }
  }
  const Shape* rows_of(int call) const { return rows_.empty() ? nullptr : rows_[call]; }
  bool is_row_value_in(const CallGroup& group, int call) const {
    return rows_of(call) != nullptr && *rows_of(call) == *group.shape;
  }

  bool is_stored(int call, int group) const {
    return calls_[call].is_wanted || readers_[call].only_group != group || (repeats_[call] && is_held(call));
  }

  void place(int call) {
    int number = readers_[call].first_possible;
    while (number < std::ssize(groups_) && !join(groups_[number], call, is_stored(call, number))) ++number;
    if (number == std::ssize(groups_)) join(groups_.emplace_back(CallGroup{&looped(call).shape()}), call, true);

    for (std::size_t i = 0; i < step(call).inputs.size(); ++i) {
      const int producer = calls_[call].producers[i];
      if (producer == Deferred::kNone || calls_[producer].is_done) continue;
      const bool needs_whole_fold = folds(producer) && !is_row_value_in(groups_[number], producer);
      readers_[producer].add(number, needs_whole_fold || step(call).inputs[i] != step(producer).outputs[0]);
    }
  }

  bool suits_loop(const CallGroup& group, int call, bool stored) const {
    if (folds(call) && group.axes && *group.axes != calls_[call].operation.axes) return false;
    if (*group.shape == looped(call).shape()) return true;
    if (stored || folds(call)) return false;
    return is_row_value_in(group, call) ||
           ShapeInfo(*group.shape).size() <= std::max(looped(call).size(), limits_.max_repeats);
  }

  /// Returns false, having changed nothing, if the group cannot take the call.
  bool join(CallGroup& group, int call, bool stored) {
    constexpr std::size_t kUsual = 16;  // to spare a small function the vectors' growth
    for (auto* sources : {&sources_, &group.sources}) sources->reserve(kUsual);
    group.calls.reserve(kUsual);
    if (!suits_loop(group, call, stored) || group.calls.size() == Program::kMaxOps ||
        (stored && group.stored.size() == Program::kMaxOutputs)) {
      return false;
    }
    sources_ = group.sources;
    std::erase_if(sources_, [&](const View* view) { return view->storage == step(call).outputs[0].storage; });
    for (const View& input : step(call).inputs) {
      if (std::ranges::none_of(sources_, [&](const View* view) { return *view == input; })) sources_.push_back(&input);
    }
    const auto scalars = std::ranges::count_if(sources_, is_scalar);
    if (scalars > Program::kMaxScalars || std::ssize(sources_) - scalars > Program::kMaxArrays) return false;

    std::swap(group.sources, sources_);
    group.calls.push_back(call);
    if (stored) group.stored.push_back(call);
    if (folds(call)) group.axes = calls_[call].operation.axes;
    return true;
  }

  const Tape& tape_;
  std::span<const Deferred> calls_;
  KernelLimits limits_;
  std::vector<Readers> readers_;
  std::vector<bool> repeats_;
  /// For each row value, the shape whose rows it belongs to. Empty if there is none.
  std::vector<const Shape*> rows_;
  std::vector<CallGroup> groups_;
  std::vector<const View*> sources_;
};

}  // namespace

std::vector<CallGroup> schedule(const Tape& tape, std::span<const Deferred> calls, KernelLimits limits) {
  return Scheduler(tape, calls, limits).run();
}

Program program_of(const CallGroup& group, const Tape& tape, std::span<const Deferred> calls) {
  static_assert(Program::kMaxArrays + Program::kMaxScalars + 4 * Program::kMaxOps <= UINT8_MAX);
  Program program;
  program.arrays = group.sources.size() - std::ranges::count_if(group.sources, is_scalar);
  program.instructions.reserve(group.calls.size() + 2);
  // Each view that the kernel has, with its value.
  std::vector<std::pair<const View*, std::uint8_t>> known;
  known.reserve(group.sources.size() + group.calls.size());
  for (const View* source : group.sources) {
    known.emplace_back(source, program.inputs.size());
    program.inputs.push_back(source->dtype);
  }
  const auto emit = [&](const Program::Instruction& instruction) {
    program.instructions.push_back(instruction);
    return static_cast<std::uint8_t>(program.value_count() - 1);
  };
  const auto cast = [&](std::uint8_t value, DType dtype) {
    return program.dtype_of(value) == dtype ? value : emit({dtype, std::nullopt, 1, {value}});
  };

  for (const int call : group.calls) {
    const Operation& operation = calls[call].operation;
    const View& result = tape.steps()[call].outputs[0];
    Program::Instruction instruction{result.dtype, operation.functor, 0, {}};
    for (const View& input : tape.steps()[call].inputs) {
      const auto found = std::ranges::find_if(known, [&](const auto& each) { return *each.first == input; });
      instruction.values[instruction.count] = cast(found->second, operation.dtypes[instruction.count]);
      ++instruction.count;
    }
    const std::uint8_t value =
        operation.fold != Fold::none ? cast(instruction.values[0], operation.terms) : emit(instruction);
    const bool is_reused = operation.fold != Fold::none && std::ranges::any_of(group.calls, [&](int reader) {
                             return std::ranges::count(calls[reader].producers, call) > 0;
                           });
    known.emplace_back(&result, is_reused ? emit({result.dtype, std::nullopt, 1, {value}, operation.fold}) : value);
    if (std::ranges::binary_search(group.stored, call))
      program.outputs.push_back({result.dtype, operation.fold, value});
  }
  return program;
}

std::vector<std::uint64_t> sources_of_outputs(const Program& program) {
  static_assert(Program::kMaxArrays + Program::kMaxScalars <= 64);
  std::vector<std::uint64_t> of_values, of_outputs;
  of_values.reserve(program.value_count());
  for (std::size_t i = 0; i < program.inputs.size(); ++i) of_values.push_back(std::uint64_t{1} << i);
  for (const Program::Instruction& instruction : program.instructions) {
    std::uint64_t bits = 0;
    for (const std::uint8_t value : instruction.operands()) bits |= of_values[value];
    of_values.push_back(bits);
  }
  of_outputs.reserve(program.outputs.size());
  for (const Program::Output& output : program.outputs) of_outputs.push_back(of_values[output.value]);
  return of_outputs;
}

}  // namespace ndops::detail
