// Visits each element of ragged rows, with its row's number.
#pragma once

#include "ops/ragged/tiles.hpp"
#include "ops/ragged/tuning.hpp"

namespace ndops::detail::ragged {

/// Calls `f.store(element, f.load(element, row))` for each.
template <class F>
void for_each_element(Cpu launch, const RaggedRows& rows, const F& given) {
  const Tiles tiles = cut_into_tiles(launch, rows, kCpuTile);
  parallel_for(threads_for(rows.length + rows.count), tiles.count, [&](std::int64_t first, std::int64_t last, int) {
    const F f = given;  // which no store can alias
    for (std::int64_t number = first; number < last; ++number) {
      const Tile tile = tiles[number];
      for (std::int64_t row = tile.first_row; row <= tile.end_row; ++row) {
        const RowSpan part = tiles.part_of(tile, row);
        for (std::int64_t i = part.begin; i < part.end; ++i) f.store(i, f.load(i, row));
      }
    }
  });
}

}  // namespace ndops::detail::ragged
