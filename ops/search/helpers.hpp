#pragma once

#include "ops/common/backend.hpp"
#include "ops/common/extreme.hpp"
#include "ops/common/reduction.hpp"

namespace ndops {

/// What nonzero is asked for. The coordinates are the launch's first output.
struct NonzeroJob {
  const Operand& x;
  bool row_order;
  /// If not null, the coordinates have their shape already, and the true count goes here.
  const Operand* count;

  Shape coordinates_shape(std::int64_t found) const {
    return row_order ? Shape{found, x.rank()} : Shape{x.rank(), found};
  }
};

namespace helpers {

void nonzero(Cpu on, const NonzeroJob& job);
void nonzero(Cuda on, const NonzeroJob& job);

/// The output is int64, or uint8 if no TAD has more than 256 elements.
void find_extremes(Cpu on, const Reduction& job, Seek seek);
void find_extremes(Cuda on, const Reduction& job, Seek seek);

void ismax(Cpu on, const Operand& out, const Operand& x, AxisSet axes);
void ismax(Cuda on, const Operand& out, const Operand& x, AxisSet axes);

}  // namespace helpers
}  // namespace ndops
