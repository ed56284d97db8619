// What the normalize family's declarations ask of a backend.
#pragma once

#include <optional>

#include "ops/engine/backend.hpp"

namespace ndops::detail {

/// All have one dtype, and are dense along their last axis. `out` may be `x`.
struct NormJob {
  Operand out, x;
  std::optional<Operand> weight, bias;
  double epsilon;
  /// Whether the mean is subtracted.
  bool centres;
};

namespace helpers {

void softmax(Cpu launch, const Operand& out, const Operand& x, int axis, bool logarithm);
void softmax(Cuda launch, const Operand& out, const Operand& x, int axis, bool logarithm);

void normalize(Cpu launch, const NormJob& job);
void normalize(Cuda launch, const NormJob& job);

}  // namespace helpers
}  // namespace ndops::detail
