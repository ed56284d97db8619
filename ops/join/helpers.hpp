// What the join family's declarations ask of a backend.
#pragma once

#include <span>

#include "ops/engine/backend.hpp"

namespace ndops::detail {

/// The parts follow each other along an axis of `out`, and are converted to its dtype. Stacked parts lack that axis.
struct ConcatJob {
  const Operand& out;
  int axis;
  std::span<const Operand* const> parts;

  std::int64_t extent_of(const Operand& part) const { return part.rank() < out.rank() ? 1 : part.shape()[axis]; }
};

namespace helpers {

void concat(Cpu launch, const ConcatJob& job);
void concat(Cuda launch, const ConcatJob& job);

/// Puts `x` at position `before` of `out`, and the low bytes of `bits` around it.
void pad(Cpu launch, const Operand& out, const Operand& x, const Dims& before, std::uint64_t bits);
void pad(Cuda launch, const Operand& out, const Operand& x, const Dims& before, std::uint64_t bits);

}  // namespace helpers
}  // namespace ndops::detail
