// Cuts ragged rows into equal tiles by merge path, as Merrill and Garland's sparse matrix-vector product does.
//
// Each element is a step, and so is the end of each row, which follows that row's elements. So a tile holds a bounded
// number of elements and of rows, whatever their lengths: a giant row, and a million empty ones, are both shared out.
#pragma once

#include "ops/engine/binary_search.hpp"
#include "ops/engine/visit.hpp"
#include "ops/ragged/helpers.hpp"

namespace ndops::detail::ragged {

/// The rows from `first_row` up to `end_row` end in the tile. The first may have begun before it, and the elements
/// after the last belong to `end_row`.
struct Tile {
  std::int64_t first_row, end_row;
  RowSpan elements;

  NDOPS_HOST_DEVICE bool ends_a_row() const { return end_row > first_row; }
};

struct Tiles {
  NDOPS_HOST_DEVICE Tile operator[](std::int64_t tile) const {
    const std::int64_t first = rows_ended[tile], end = rows_ended[tile + 1];
    return {first, end, {tile * steps - first, std::min((tile + 1) * steps, rows.length + rows.count) - end}};
  }

  /// The part of a row that lies in a tile.
  NDOPS_HOST_DEVICE RowSpan part_of(const Tile& tile, std::int64_t row) const {
    return {std::max(rows.offset(row), tile.elements.begin),
            row < tile.end_row ? rows.offset(row + 1) : tile.elements.end};
  }

  RaggedRows rows;
  std::int64_t steps, count;
  /// Before each tile, and in all.
  std::int64_t* rows_ended;
};

struct FindCut {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t tile) const {
    if (tiles.rows.are_bad()) return;
    const std::int64_t step = tile * tiles.steps;
    const std::int64_t high = std::min(step, tiles.rows.count);
    tiles.rows_ended[tile] = first_where(std::clamp<std::int64_t>(step - tiles.rows.length, 0, high), high,
                                         [&](std::int64_t row) { return tiles.rows.offset(row + 1) + row >= step; });
  }

  Tiles tiles;
};

template <class Backend>
Tiles cut_into_tiles(Backend launch, const RaggedRows& rows, std::int64_t steps) {
  const std::int64_t count = ceil_div(rows.length + rows.count, steps);
  const Tiles tiles{rows, steps, count, launch->template scratch<std::int64_t>(count + 1)};
  visit_all(launch, counted_loop(count + 1), FindCut{tiles});
  return tiles;
}

}  // namespace ndops::detail::ragged
