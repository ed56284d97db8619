#pragma once

#include "ops/common/indices.hpp"

namespace ndops {

/// An array reached through indices. The element for place p of `shape()` is `stride * index(p)` from `starts(p)`.
struct Indexed {
  Operand starts;
  std::int64_t stride;
  /// Where each place's index lies; it broadcasts to `shape()`.
  ShapeInfo index_layout;
  Indices indices;

  const Shape& shape() const { return starts.shape(); }
};

namespace helpers {

void gather(Cpu on, const Operand& out, const Indexed& from);
void gather(Cuda on, const Operand& out, const Indexed& from);

/// Writes `values`, which broadcast, to the places of `to`. Where several are the same the last wins, unless `turns` is
/// null, and then none are. It is the same as `to`, over uint64 zeros.
void put(Cpu on, const Indexed& to, const Operand& values, const Indexed* turns);
void put(Cuda on, const Indexed& to, const Operand& values, const Indexed* turns);

/// `out` = `x`, plus `values` at `indices` along `axis`. `values` have the shape that `take` would give.
void scatter_add(Cpu on, const Operand& out, const Operand& x, int axis, const Operand& indices, const Operand& values);
void scatter_add(Cuda on, const Operand& out, const Operand& x, int axis, const Operand& indices,
                 const Operand& values);

}  // namespace helpers
}  // namespace ndops
