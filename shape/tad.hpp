// A TAD (tensor along dimension) is the sub-array that some axes span. The other axes number the TADs.
#pragma once

#include <ndops/axes.hpp>
#include <ndops/shape_info.hpp>

namespace ndops::detail {

/// Checked axes of one array, in no order.
class AxisSet {
 public:
  AxisSet() = default;
  AxisSet(const Axes& axes, int rank);

  bool contains(int axis) const { return (bits_ >> axis & 1) != 0; }
  friend bool operator==(AxisSet, AxisSet) = default;

 private:
  unsigned bits_ = 0;
};

struct Tads {
  /// One TAD, with its axes in the array's order.
  ShapeInfo tad;
  /// The first element of each TAD.
  ShapeInfo starts;
};

Tads tads_of(const ShapeInfo& layout, AxisSet axes);

/// The shape of one result for each TAD, with or without the TAD's axes kept as extents of 1.
Shape reduced_shape(const Shape& shape, AxisSet axes, bool keep_dims);

}  // namespace ndops::detail
