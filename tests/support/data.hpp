// Seeded inputs.
#pragma once

#include "tests/support/tensor.hpp"

namespace tests {

enum class Data : std::uint8_t {
  /// By the seed, one of the next five.
  awkward,
  spread,
  rare_extremes,
  extremes,
  few_distinct,
  narrow_range,
  /// These three add and multiply without rounding, in any order, so float results can be compared exactly.
  summands,
  factors,
  weights,
  /// Small whole numbers, and in floats NaNs among them, at a density that depends on the seed.
  gaps,
  /// Multiples of 1/256, from 0 up to 1.
  fractions,
  /// Rows of (x1, y1, x2, y2), in whole numbers. They start below a bound, and a few are flipped.
  boxes,
  /// Mostly zeros of both signs, at a density that depends on the seed.
  sparse,
  /// Awkward, but rising along the last axis.
  sorted,
  /// Matrices with a dominant diagonal that rises, so that their eigenvalues and singular values are well apart.
  dominant,
  /// Positions below a bound, which may count from the end; and ones that may not.
  indices,
  bins,
  /// Offsets that end at a bound, and counts that add up to it. By the seed, the rows are about even, mostly empty, or
  /// short beside one giant.
  offsets,
  counts,
};

inline bool needs_integers(Data data) { return data >= Data::indices; }

Tensor random_tensor(DType dtype, const Extents& shape, Data data, std::uint64_t seed, std::int64_t bound = 1);

}  // namespace tests
