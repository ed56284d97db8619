// What the search family's declarations ask of a backend.
#pragma once

#include "ops/element/extreme.hpp"
#include "ops/engine/backend.hpp"
#include "ops/engine/reduction.hpp"

namespace ndops::detail {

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

void nonzero(Cpu launch, const NonzeroJob& job);
void nonzero(Cuda launch, const NonzeroJob& job);

/// The output is int64, or uint8 if no TAD has more than 256 elements.
void find_extremes(Cpu launch, const Reduction& job, Seek seek);
void find_extremes(Cuda launch, const Reduction& job, Seek seek);

void ismax(Cpu launch, const Operand& out, const Operand& x, AxisSet axes);
void ismax(Cuda launch, const Operand& out, const Operand& x, AxisSet axes);

/// `rows` holds the start of the sorted row, of `length` elements `stride` apart, for each value. Both broadcast.
struct SortedRows {
  Operand starts;
  std::int64_t length, stride;
};
void searchsorted(Cpu launch, const Operand& out, const SortedRows& rows, const Operand& values, bool right);
void searchsorted(Cuda launch, const Operand& out, const SortedRows& rows, const Operand& values, bool right);

}  // namespace helpers
}  // namespace ndops::detail
