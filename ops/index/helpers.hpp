// What the index family's declarations ask of a backend.
#pragma once

#include "ops/engine/indices.hpp"
#include "shape/broadcast.hpp"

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

/// `dims` with the entry at `axis` replaced by all of `inserted`.
inline Dims spliced(const Dims& dims, int axis, const Dims& inserted) {
  Dims result;
  for (int i = 0; i < dims.size(); ++i) {
    for (const std::int64_t entry : i == axis ? inserted : Dims{dims[i]}) result.push_back(entry);
  }
  return result;
}

/// For each place of `taken`, the shape that `take` gives: where its slice of `x` starts, and where its index lies.
inline ShapeInfo starts_of_taken(const ShapeInfo& x, int axis, const Shape& taken) {
  return {taken, spliced(x.strides(), axis, Dims::filled(taken.size() - x.rank() + 1, 0))};
}
inline ShapeInfo indices_of_taken(const ShapeInfo& indices, int axis, const Shape& taken) {
  return {taken, spliced(Dims::filled(taken.size() - indices.rank() + 1, 0), axis, indices.strides())};
}

/// What `take` reads, for a result of `shape`.
template <class Backend>
Indexed taken(Backend launch, const Operand& x, int axis, const Operand& indices, const Shape& shape,
              Negatives negatives = Negatives::count_from_end) {
  return {x.view(starts_of_taken(x.layout, axis, shape)),
          x.layout.stride(axis),
          indices_of_taken(indices.layout, axis, shape),
          {launch, indices, x.layout.extent(axis), negatives}};
}

/// For each place of the shape that `take_along_axis` gives, where its slice of `x` starts.
inline ShapeInfo starts_along(const ShapeInfo& x, int axis, const Shape& places) {
  return broadcast_layout({x.shape().with(axis, 1), x.strides()}, places);
}

/// What `take_along_axis` reads, for a result of `shape`.
template <class Backend>
Indexed taken_along(Backend launch, const Operand& x, int axis, const Operand& indices, const Shape& shape) {
  return {x.view(starts_along(x.layout, axis, shape)),
          x.layout.stride(axis),
          indices.layout,
          {launch, indices, x.layout.extent(axis)}};
}

/// `out` = `x`, with `values` written at the indices along `axis`. With duplicate indices the last write wins.
struct PutJob {
  const Operand &out, &x;
  int axis;
  /// The shape to which the indices and the values broadcast.
  Shape places;
  const ShapeInfo& index_layout;
  Indices indices;
  const Operand& values;
};

namespace helpers {

void gather(Cpu launch, const Operand& out, const Indexed& from);
void gather(Cuda launch, const Operand& out, const Indexed& from);

/// The same, with the bits `fill` for an index that is skipped.
void gather_or_fill(Cpu launch, const Operand& out, const Indexed& from, std::uint64_t fill);
void gather_or_fill(Cuda launch, const Operand& out, const Indexed& from, std::uint64_t fill);

/// The C-order position in `shape` of each row of the coordinates. If `shape` has no axes, it writes nothing.
void flatten_coordinates(Cpu launch, const Operand& out, const Operand& coordinates, const Shape& shape);
void flatten_coordinates(Cuda launch, const Operand& out, const Operand& coordinates, const Shape& shape);

void put(Cpu launch, const PutJob& job);
void put(Cuda launch, const PutJob& job);

/// `out` = `x`, plus `values` at `indices` along `axis`. `values` have the shape that `take` would give.
void scatter_add(Cpu launch, const Operand& out, const Operand& x, int axis, const Operand& indices,
                 const Operand& values, Negatives negatives);
void scatter_add(Cuda launch, const Operand& out, const Operand& x, int axis, const Operand& indices,
                 const Operand& values, Negatives negatives);

}  // namespace helpers
}  // namespace ndops::detail
