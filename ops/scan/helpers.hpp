// What the scan family's declarations ask of a backend. A slice is the elements along the scanned axis.
#pragma once

#include "ops/engine/backend.hpp"

namespace ndops::detail {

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

void scan(Cpu launch, const ScanJob& job);
void scan(Cuda launch, const ScanJob& job);

/// An inclusive scan of sums. `out` may be `values`.
template <class Backend>
void running_sums(Backend launch, const Operand& out, const Operand& values, int axis = 0) {
  scan(launch, {ScanKind::sum, axis, false, false, out, values, values});
}

}  // namespace helpers
}  // namespace ndops::detail
