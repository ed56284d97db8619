#pragma once

#include "ops/common/backend.hpp"

namespace ndops {

struct Draw {
  enum class Kind : std::uint8_t { uniform, integers, normal } kind;
  std::uint64_t seed;
  /// On the device, or null.
  const void* counter;
  DType counter_dtype;
  /// low and high, or the mean and the standard deviation.
  double first, second;
  /// For integers: the bits of `low`, and how many numbers there are from it.
  std::uint64_t low, span;
};

namespace helpers {

void draw(Cpu on, const Operand& out, const Draw& draw);
void draw(Cuda on, const Operand& out, const Draw& draw);

}  // namespace helpers
}  // namespace ndops
