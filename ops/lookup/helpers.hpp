#pragma once

#include "ops/common/indices.hpp"

namespace ndops::helpers {

/// `rows` holds the start of the sorted row, of `length` elements `stride` apart, for each value. Both broadcast.
struct SortedRows {
  Operand starts;
  std::int64_t length, stride;
};
void searchsorted(Cpu on, const Operand& out, const SortedRows& rows, const Operand& values, bool right);
void searchsorted(Cuda on, const Operand& out, const SortedRows& rows, const Operand& values, bool right);

/// Resolves and writes the launch's four outputs, from the stably sorted elements and their positions.
void unique(Cpu on, const Operand& sorted, const Operand& positions);
void unique(Cuda on, const Operand& sorted, const Operand& positions);

/// Adds to `counts`.
void bincount(Cpu on, const Operand& counts, const ShapeInfo& layout, const Indices& bins);
void bincount(Cuda on, const Operand& counts, const ShapeInfo& layout, const Indices& bins);

}  // namespace ndops::helpers
