// Three-dimensional tiles of an array, and how they lie in global and in shared memory.
#pragma once

#include "ops/engine/cuda/indexing.cuh"

namespace ndops::detail {

using TileExtents = std::array<int, 3>;

/// Cuts a three-dimensional array into tiles, numbered with its first axis fastest.
struct TileGrid {
  std::array<std::int64_t, 3> whole;
  TileExtents tile;
  std::array<Divisor, 3> counts;

  TileGrid() = default;
  TileGrid(std::array<std::int64_t, 3> whole_extents, TileExtents tile_extents)
      : whole(whole_extents), tile(tile_extents) {
    for (int i = 0; i < 3; ++i) counts[i] = ceil_div(whole[i], tile[i]);
  }
  std::int64_t tiles() const { return counts[0].value() * counts[1].value() * counts[2].value(); }

  struct Place {
    /// Which tile along each axis, its extents once cut to the array, and which array of a batch.
    std::array<std::int64_t, 3> index;
    TileExtents extents;
    std::int64_t batch;
  };
  __device__ __forceinline__ Place place(std::int64_t id) const {
    Place place;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const auto [outer, index] = counts[i].divide(id);
      place.index[i] = index;
      place.extents[i] = index + 1 < counts[i].value() ? tile[i] : static_cast<int>(whole[i] - index * tile[i]);
      id = outer;
    }
    place.batch = id;
    return place;
  }
};

/// One tile of one operand.
struct Tile {
  /// From the fastest in global memory to the slowest.
  struct Axis {
    int extent;
    int pitch;            // in shared memory
    std::int64_t stride;  // in global memory
  } axes[3];
};

/// How one operand's tiles lie in both memories.
class TileLayout {
 public:
  TileLayout() = default;
  TileLayout(const TileGrid& grid, const Offsets<3>& strides, const TileExtents& pitches) {
    const auto stride_order = [&](int axis) {
      return std::pair(grid.tile[axis] == 1, Loop<1>::stride_order(strides[axis]));
    };
    std::ranges::sort(order_, {}, stride_order);
    for (int i = 0; i < 3; ++i) {
      tile_.axes[i] = {1, pitches[order_[i]], strides[order_[i]]};
      tile_strides_[i] = strides[i] * grid.tile[i];
    }
  }

  /// How many of a tile's elements are adjacent in global memory.
  std::int64_t run_length(const TileGrid& grid) const {
    std::int64_t length = 1;
    for (int i = 0; i < 3 && std::abs(tile_.axes[i].stride) <= length; ++i) length *= grid.tile[order_[i]];
    return length;
  }

  __device__ __forceinline__ std::int64_t offset(const TileGrid::Place& place) const {
    return place.index[0] * tile_strides_[0] + place.index[1] * tile_strides_[1] + place.index[2] * tile_strides_[2];
  }

  /// The tile, with axes joined where both memories allow.
  __device__ __forceinline__ Tile tile(const TileExtents& extents) const {
    Tile tile = tile_;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      tile.axes[i].extent = order_[i] == 0 ? extents[0] : order_[i] == 1 ? extents[1] : extents[2];
    }
    join(tile.axes[1], tile.axes[2]);
    if (join(tile.axes[0], tile.axes[1])) {
      tile.axes[1] = tile.axes[2];
      tile.axes[2].extent = 1;
    }
    return tile;
  }

 private:
  __device__ __forceinline__ static bool join(Tile::Axis& inner, Tile::Axis& outer) {
    if (outer.pitch != inner.pitch * inner.extent || outer.stride != inner.stride * inner.extent) return false;
    inner.extent *= outer.extent;
    outer.extent = 1;
    return true;
  }

  std::array<int, 3> order_{0, 1, 2};
  Tile tile_;
  Offsets<3> tile_strides_;
};

}  // namespace ndops::detail
