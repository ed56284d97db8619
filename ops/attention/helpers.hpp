// What the attention family's declarations ask of a backend.
#pragma once

#include "ops/attention/problem.hpp"
#include "ops/engine/backend.hpp"

namespace ndops::detail {

/// `positions` is float64, and [batch or 1, length]. `out` may be `x`.
struct RopeJob {
  Operand out, x, positions;
  double base;
  bool interleaved;
};

namespace helpers {

void attention(Cpu launch, const AttentionJob& job);
void attention(Cuda launch, const AttentionJob& job);

void rope(Cpu launch, const RopeJob& job);
void rope(Cuda launch, const RopeJob& job);

}  // namespace helpers
}  // namespace ndops::detail
