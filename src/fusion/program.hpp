// What a fused kernel computes, as plain data that ops/fusion runs on either backend.
#pragma once

#include <algorithm>
#include <array>
#include <ndops/op.hpp>
#include <optional>
#include <vector>

#include "shape/tad.hpp"

namespace ndops::detail {

/// An elementwise functor: which of ops/elementwise's lists has it, and where.
struct FunctorNumber {
  std::uint8_t list, index;
  friend auto operator<=>(FunctorNumber, FunctorNumber) = default;
};

/// How a reduction combines its elements.
enum class Fold : std::uint8_t { none, sum, mean, minimum, maximum };

/// What one call does, as its declaration tells it. With neither a functor nor a fold, it is a cast.
struct Operation {
  /// The dtype to which each input is cast first.
  std::array<DType, 3> dtypes{};
  std::optional<FunctorNumber> functor{};
  Fold fold = Fold::none;
  /// For a fold, the dtype to which its input is cast next: float32, float64, int64 or uint64. Floats add up in
  /// float64.
  DType terms{};
  AxisSet axes{};
};

/// Straight-line code for one position. Its values are numbered: the inputs first, and then each instruction's result.
/// It has no shapes and no numbers, so calls that differ only in those share a compiled kernel.
struct Program {
  /// The GPU takes a kernel's operands in 4 KB of arguments, and compiles it in a time that follows its length.
  static constexpr int kMaxArrays = 14, kMaxScalars = 24, kMaxOutputs = 12, kMaxOps = 32;

  struct Instruction {
    DType dtype;
    /// Without one or a fold, it is a cast.
    std::optional<FunctorNumber> functor;
    std::uint8_t count;
    std::array<std::uint8_t, 3> values;
    /// With one, its value at each position is that fold of the position's whole TAD.
    Fold fold = Fold::none;

    std::span<const std::uint8_t> operands() const { return {values.data(), count}; }
    friend auto operator<=>(const Instruction&, const Instruction&) = default;
  };
  /// One that is not folded has an instruction of its own.
  struct Output {
    DType dtype;
    Fold fold;
    std::uint8_t value;
    friend auto operator<=>(Output, Output) = default;
  };

  bool reuses_folds() const {
    return std::ranges::any_of(instructions, [](const Instruction& each) { return each.fold != Fold::none; });
  }
  std::size_t value_count() const { return inputs.size() + instructions.size(); }
  DType dtype_of(std::size_t value) const {
    return value < inputs.size() ? inputs[value] : instructions[value - inputs.size()].dtype;
  }
  friend auto operator<=>(const Program&, const Program&) = default;

  /// How many of the inputs are arrays. Those come first, and the rest are scalars, of one element.
  std::size_t arrays = 0;
  std::vector<DType> inputs;
  std::vector<Instruction> instructions;
  std::vector<Output> outputs;
};

/// What a backend's kernels can do.
struct KernelLimits {
  /// A result that broadcasts is computed anew at each position of a kernel with up to this many, which costs about as
  /// much as a kernel of its own.
  std::int64_t max_repeats;
  /// A kernel can fold rows of these lengths, and go over them again in cache with the results.
  std::int64_t min_reused_row, max_reused_row;
  /// Whether such a row may span several axes.
  bool reuses_planes;
};
inline constexpr KernelLimits kCpuLimits{256, 16, 1 << 10, false}, kGpuLimits{1 << 20, 2, 1 << 15, true};

/// The options of the op that runs a program.
struct FusedOptions {
  Program program;
  /// The inputs broadcast to this, which is not empty.
  Shape shape;
  /// What every fold reduces.
  AxisSet axes;
};

/// That op, which is not in the registry. The caller supplies its outputs, new and in C order. ops/fusion defines it.
const ErasedOp& fused_op();

}  // namespace ndops::detail
