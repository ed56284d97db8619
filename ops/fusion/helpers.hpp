// What the fused op asks of a backend.
#pragma once

#include "ops/elementwise/helpers.hpp"
#include "shape/loop.hpp"
#include "src/fusion/program.hpp"

namespace ndops::detail {

/// Any functor, in its list. FunctorNumber counts the lists in this order.
using ListedFunctor = std::variant<elementwise::Arithmetic, elementwise::Logic, elementwise::Maths>;

inline FunctorNumber number_of(const ListedFunctor& functor) {
  return {static_cast<std::uint8_t>(functor.index()),
          std::visit([](const auto& listed) { return static_cast<std::uint8_t>(listed.index()); }, functor)};
}

/// A fused kernel's loops have a stride for each of these slots. The outputs that are not folded all have one layout,
/// and the folded ones another. The arrays among the inputs follow.
namespace slots {
inline constexpr int kMapped = 0, kFolded = 1, kFirstArray = 2, kCount = kFirstArray + Program::kMaxArrays;
}

struct FusedJob {
  /// Over every position, in the memory order of the outputs, or if all are folded in that of the largest input.
  Loop<slots::kCount> loop() const;
  bool is_reduced(const LoopAxis<slots::kCount>& axis) const { return folds && axis.strides[slots::kFolded] == 0; }
  bool is_in_c_order() const { return maps || program.reuses_folds(); }
  std::int64_t tad_size() const { return mapped.size() / folded.size(); }

  const Program& program;
  /// In C order: the positions, and the results of a fold, with the reduced axes as extents of 1.
  ShapeInfo mapped, folded;
  /// Whether any output is not folded, and whether anything is.
  bool maps, folds;
  std::vector<Operand> inputs, outputs;
};

/// Scratch for the totals of each part of each TAD, where TADs are cut into parts.
template <class Backend>
std::vector<Operand> partial_totals(Backend launch, const FusedJob& job, std::int64_t parts) {
  std::vector<Operand> totals(parts > 1 ? job.outputs.size() : 0);
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const Program::Output& output = job.program.outputs[i];
    if (output.fold != Fold::none)
      totals[i] = launch->scratch(widest_dtype(job.program.dtype_of(output.value)), {parts, job.folded.size()});
  }
  return totals;
}

namespace helpers {

/// Runs the program at every position. Returns the `partial_totals`, if it wrote those in place of the folded outputs.
std::vector<Operand> run_program(Cpu launch, const FusedJob& job);
std::vector<Operand> run_program(Cuda launch, const FusedJob& job);

}  // namespace helpers
}  // namespace ndops::detail
