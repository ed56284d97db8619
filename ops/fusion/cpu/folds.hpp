// Folds of a dense tile into the totals of the TADs that cross it.
#pragma once

#include "ops/engine/cpu/tile.hpp"
#include "src/fusion/program.hpp"

namespace ndops::detail::fusion {

/// A row of a tile is folded in this many lanes on every target, so that its total does not depend on the vectors'
/// width.
inline constexpr int kLanes = 16;

/// Which of a tile's two axes are reduced.
struct TileAxes {
  bool reduces_rows, reduces_columns;

  /// That of the totals of a tile.
  TileShape totals_of(TileShape tile) const {
    return {reduces_rows ? 1 : tile.rows, reduces_columns ? 1 : tile.columns};
  }
};

/// A fold of one dtype's terms, into totals of 64 bits.
struct TileFold {
  TileFold(Fold kind, DType terms);

  /// Sets totals to the fold's identity.
  void (*start)(void* totals, std::int64_t count);
  void (*add)(void* totals, const void* values, TileShape shape, TileAxes axes);
  /// Converts totals to `out`'s dtype, after dividing them by `divisor` if they are floats, and writes them from
  /// `offset` on.
  void (*store)(const Operand& out, std::int64_t offset, TileStrides strides, void* totals, TileShape shape,
                double divisor);
};

}  // namespace ndops::detail::fusion
