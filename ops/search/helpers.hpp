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

/// What boolean_mask is asked for. The result is the launch's first output, which is dense once it is resolved.
struct CompressJob {
  /// Of rank 2: a row for each element of the mask, in C order.
  Operand slices;
  const Operand& mask;
  /// What each row stands for.
  Shape slice_shape;

  std::int64_t pitch() const { return slices.layout.stride(0); }
  std::int64_t length() const { return slices.layout.extent(1); }
  std::int64_t stride() const { return slices.layout.stride(1); }
  Shape result_shape(std::int64_t found) const {
    Shape shape{found};
    for (const std::int64_t extent : slice_shape) shape.push_back(extent);
    return shape;
  }
};

namespace helpers {

/// Copies the slices at which the mask is true.
void compress(Cpu launch, const CompressJob& job);
void compress(Cuda launch, const CompressJob& job);

void nonzero(Cpu launch, const NonzeroJob& job);
void nonzero(Cuda launch, const NonzeroJob& job);

/// The output is int64, or uint8 if no TAD has more than 256 elements.
void find_extremes(Cpu launch, const Reduction& job, Seek seek);
void find_extremes(Cuda launch, const Reduction& job, Seek seek);

/// The same among the floats that are not NaN. The output is int64.
void find_extreme_numbers(Cpu launch, const Reduction& job, Seek seek);
void find_extreme_numbers(Cuda launch, const Reduction& job, Seek seek);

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
