// What the index family's declarations ask of a backend.
#pragma once

#include "ops/engine/indices.hpp"

namespace ndops::detail {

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

void gather(Cpu launch, const Operand& out, const Indexed& from);
void gather(Cuda launch, const Operand& out, const Indexed& from);

/// Writes `values`, which broadcast, to the places of `to`. With duplicate indices the last write wins.
/// `winners` is zeroed scratch that decides that on the GPU. Pass null only if the indices are unique.
void put(Cpu launch, const Indexed& to, const Operand& values, const Indexed* winners);
void put(Cuda launch, const Indexed& to, const Operand& values, const Indexed* winners);

/// `out` = `x`, plus `values` at `indices` along `axis`. `values` have the shape that `take` would give.
void scatter_add(Cpu launch, const Operand& out, const Operand& x, int axis, const Operand& indices,
                 const Operand& values);
void scatter_add(Cuda launch, const Operand& out, const Operand& x, int axis, const Operand& indices,
                 const Operand& values);

}  // namespace helpers
}  // namespace ndops::detail
