// Three-dimensional boxes of an array, and how they lie in global and in shared memory.
#pragma once

#include "ops/common/cuda/indexing.cuh"

namespace ndops {

using BoxExtents = std::array<int, 3>;

/// Cuts a three-dimensional array into boxes, numbered with its first axis fastest.
struct BoxGrid {
  std::array<std::int64_t, 3> whole;
  BoxExtents box;
  std::array<Divisor, 3> counts;

  BoxGrid() = default;
  BoxGrid(std::array<std::int64_t, 3> whole_extents, BoxExtents box_extents) : whole(whole_extents), box(box_extents) {
    for (int i = 0; i < 3; ++i) counts[i] = ceil_div(whole[i], box[i]);
  }
  std::int64_t boxes() const { return counts[0].value() * counts[1].value() * counts[2].value(); }

  struct Place {
    /// Which box along each axis, its extents once cut to the array, and which array of a batch.
    std::array<std::int64_t, 3> index;
    BoxExtents extents;
    std::int64_t batch;
  };
  __device__ __forceinline__ Place place(std::int64_t id) const {
    Place place;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const auto [outer, index] = counts[i].divide(id);
      place.index[i] = index;
      place.extents[i] = index + 1 < counts[i].value() ? box[i] : static_cast<int>(whole[i] - index * box[i]);
      id = outer;
    }
    place.batch = id;
    return place;
  }
};

struct Box {
  /// From the fastest in global memory to the slowest.
  struct Axis {
    int extent;
    int pitch;            // in shared memory
    std::int64_t stride;  // in global memory
  } axes[3];
};

/// How one operand's boxes lie in both memories.
class BoxLayout {
 public:
  BoxLayout() = default;
  BoxLayout(const BoxGrid& grid, const Offsets<3>& strides, const BoxExtents& pitches) {
    const auto pace = [&](int axis) { return std::pair(grid.box[axis] == 1, Loop<1>::pace(strides[axis])); };
    std::ranges::sort(order_, {}, pace);
    for (int i = 0; i < 3; ++i) {
      box_.axes[i] = {1, pitches[order_[i]], strides[order_[i]]};
      box_strides_[i] = strides[i] * grid.box[i];
    }
  }

  /// How many of a box's elements are adjacent in global memory.
  std::int64_t run_length(const BoxGrid& grid) const {
    std::int64_t length = 1;
    for (int i = 0; i < 3 && std::abs(box_.axes[i].stride) <= length; ++i) length *= grid.box[order_[i]];
    return length;
  }

  __device__ __forceinline__ std::int64_t offset(const BoxGrid::Place& place) const {
    return place.index[0] * box_strides_[0] + place.index[1] * box_strides_[1] + place.index[2] * box_strides_[2];
  }

  /// The box, with axes joined where both memories allow.
  __device__ __forceinline__ Box box(const BoxExtents& extents) const {
    Box box = box_;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      box.axes[i].extent = order_[i] == 0 ? extents[0] : order_[i] == 1 ? extents[1] : extents[2];
    }
    join(box.axes[1], box.axes[2]);
    if (join(box.axes[0], box.axes[1])) {
      box.axes[1] = box.axes[2];
      box.axes[2].extent = 1;
    }
    return box;
  }

 private:
  __device__ __forceinline__ static bool join(Box::Axis& inner, Box::Axis& outer) {
    if (outer.pitch != inner.pitch * inner.extent || outer.stride != inner.stride * inner.extent) return false;
    inner.extent *= outer.extent;
    outer.extent = 1;
    return true;
  }

  std::array<int, 3> order_{0, 1, 2};
  Box box_;
  Offsets<3> box_strides_;
};

}  // namespace ndops
