#pragma once

#include "ops/common/backend.hpp"

namespace ndops {

enum class ScanKind : std::uint8_t { sum, product, minimum, maximum, sum_product };

struct ScanJob {
  ScanKind kind;
  int axis;
  bool exclusive, reverse;
  const Operand& out;
  /// Of the output's dtype, or else both are integers and the output is as wide or is 64 bits.
  const Operand& values;
  /// Only `sum_product` reads them.
  const Operand& weights;
};

namespace helpers {

void scan(Cpu on, const ScanJob& job);
void scan(Cuda on, const ScanJob& job);

}  // namespace helpers
}  // namespace ndops
