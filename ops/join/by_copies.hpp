// Joining and padding as a copy for each part, which serves any layout on either backend.
#pragma once

#include "ops/engine/copy.hpp"
#include "ops/engine/views.hpp"
#include "ops/join/helpers.hpp"
#include "shape/views.hpp"

namespace ndops::detail::joining {

/// Where a part goes that starts at position `first`, in that part's shape.
inline Operand place_of(const ConcatJob& job, const Operand& part, std::int64_t first) {
  const Operand place = narrowed(job.out, job.axis, first, job.extent_of(part));
  return part.rank() == place.rank() ? place : place.view(squeezed(place.layout, {job.axis}));
}

template <class Backend>
void concat_by_copies(Backend launch, const ConcatJob& job) {
  std::int64_t first = 0;
  for (const Operand* part : job.parts) {
    if (part->size() > 0) helpers::copy_or_cast(launch, place_of(job, *part, first), *part);
    first += job.extent_of(*part);
  }
}

/// Fills the borders of the first `axes` axes, and returns what lies inside them.
template <class Backend>
Operand fill_borders(Backend launch, Operand inside, const Shape& shape, const Dims& before, std::uint64_t bits,
                     int axes) {
  for (int axis = 0; axis < axes; ++axis) {
    const std::int64_t end = before[axis] + shape[axis];
    helpers::fill_bits(launch, narrowed(inside, axis, 0, before[axis]), bits);
    helpers::fill_bits(launch, narrowed(inside, axis, end, inside.shape()[axis] - end), bits);
    inside = narrowed(inside, axis, before[axis], shape[axis]);
  }
  return inside;
}

template <class Backend>
void pad_by_copies(Backend launch, const Operand& out, const Operand& x, const Dims& before, std::uint64_t bits) {
  helpers::copy(launch, fill_borders(launch, out, x.shape(), before, bits, x.rank()), x);
}

}  // namespace ndops::detail::joining
