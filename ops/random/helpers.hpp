// What the random family's declarations ask of a backend.
#pragma once

#include "ops/engine/backend.hpp"

namespace ndops::detail {

struct Draw {
  enum class Kind : std::uint8_t { uniform, integers, normal } kind;
  std::uint64_t seed;
  /// On the device, or null.
  const void* counter;
  DType counter_dtype;
  /// `low` and `high`, which the output's dtype holds exactly; or the mean and the standard deviation.
  double first, second;
  /// For integers: the bits of `low`, and how many numbers there are from it.
  std::uint64_t low, span;
};

namespace helpers {

void draw(Cpu launch, const Operand& out, const Draw& draw);
void draw(Cuda launch, const Operand& out, const Draw& draw);

}  // namespace helpers
}  // namespace ndops::detail
