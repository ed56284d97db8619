// Which deferred calls share a kernel, and the program that each kernel runs.
#pragma once

#include "src/fusion/program.hpp"
#include "src/graph/tape.hpp"

namespace ndops::detail {

/// A call that has been put off. It has the same number as its step on the tape.
struct Deferred {
  static constexpr int kNone = -1;

  Operation operation;
  /// The deferred call that gives each input, or kNone.
  std::array<int, 3> producers{kNone, kNone, kNone};
  /// Whether its result must now be written to its buffer.
  bool is_wanted = false;
  /// Whether its buffer holds its result.
  bool is_done = false;
  /// Whether a kernel has computed its result, and not kept it.
  bool was_computed = false;
};

/// Calls that run as one kernel.
struct CallGroup {
  /// What the kernel loops over.
  const Shape* shape = nullptr;
  std::optional<AxisSet> axes{};
  /// In the order in which they were made, as are those among them whose results are written to memory.
  std::vector<int> calls{}, stored{};
  /// What the kernel reads: arrays, then scalars, and last the scalars that stand for numbers.
  std::vector<const Tape::View*> sources{};
};

/// Groups the wanted calls, and those that they need, into kernels in the order in which to run them.
std::vector<CallGroup> schedule(const Tape& tape, std::span<const Deferred> calls, KernelLimits limits);

/// Its inputs are the group's sources, and its outputs the stored results.
Program program_of(const CallGroup& group, const Tape& tape, std::span<const Deferred> calls);

/// For each output, a bit for each input that it is computed from.
std::vector<std::uint64_t> sources_of_outputs(const Program& program);

}  // namespace ndops::detail
