// What the attention family's declarations ask of a backend.
#pragma once

#include <optional>

#include "ops/engine/backend.hpp"

namespace ndops::detail {

/// All are [batch, heads, length, width] with dense rows, and all but the mask have one dtype. The mask is bool or
/// floating, with any strides, and already has the shape [batch, heads, queries, keys]. There is at least one key.
struct AttentionJob {
  Operand out, q, k, v;
  std::optional<Operand> mask;
  double scale;
  bool causal;
};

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
