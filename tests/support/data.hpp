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
  /// Mostly zeros of both signs, at a density that depends on the seed.
  sparse,
  /// Awkward, but rising along the last axis.
  sorted,
  /// Positions below a bound, which may count from the end; and ones that may not.
  indices,
  bins,
};

Tensor random_tensor(DType dtype, const Extents& shape, Data data, std::uint64_t seed, std::int64_t bound = 1);

}  // namespace tests
