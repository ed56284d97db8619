// Lookups that check their indices in ways of their own, in the form that both backends share.
#pragma once

#include "ops/element/access.hpp"
#include "ops/engine/visit.hpp"
#include "ops/index/helpers.hpp"

namespace ndops::detail::indexing {

struct GatherOrFill {
  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    const std::int64_t position = indices.at(at[2]);
    store_bits(out, width, at[0], position < 0 ? fill : load_bits(from, width, at[1] + position * stride));
  }

  Indices indices;
  void* out;
  const void* from;
  int width;
  std::int64_t stride;
  std::uint64_t fill;
};

template <class Backend>
void gather_or_fill(Backend launch, const Operand& out, const Indexed& from, std::uint64_t fill) {
  visit_all(launch, loop_over(out.layout, from.starts.layout, from.index_layout).in_memory_order(0),
            GatherOrFill{from.indices, out.data, from.starts.data, size_of(out.dtype), from.stride, fill});
}

/// Adds one axis to the C-order positions.
struct AppendCoordinate {
  NDOPS_HOST_DEVICE void operator()(const Offsets<2>& at, std::int64_t /*number*/) const {
    positions[at[0]] = (is_first ? 0 : positions[at[0]] * extent) + std::max<std::int64_t>(coordinates.at(at[1]), 0);
  }

  Indices coordinates;
  std::int64_t* positions;
  std::int64_t extent;
  bool is_first;
};

template <class Backend>
void flatten_coordinates(Backend launch, const Operand& out, const Operand& coordinates, const Shape& shape) {
  const ShapeInfo layout(out.shape(), coordinates.layout.strides().without(-1));
  for (int axis = 0; axis < shape.size(); ++axis) {
    const Operand along = coordinates.view(layout, axis * coordinates.layout.strides().back());
    visit_all(launch, loop_over(out.layout, layout).merged(),
              AppendCoordinate{{launch, along, shape[axis]}, out.as<std::int64_t>(), shape[axis], axis == 0});
  }
}

}  // namespace ndops::detail::indexing
