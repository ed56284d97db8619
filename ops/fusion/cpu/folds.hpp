// Folds of a dense tile into the totals of the TADs that cross it.
#pragma once

#include "ops/engine/cpu/tile.hpp"
#include "src/fusion/program.hpp"

namespace ndops::detail::fusion {

/// Which of a tile's two axes are reduced.
struct TileAxes {
  bool reduces_rows, reduces_columns;

  /// That of the totals of a tile.
  TileShape totals_of(TileShape tile) const {
    return {reduces_rows ? 1 : tile.rows, reduces_columns ? 1 : tile.columns};
  }
};

/// A fold in one dtype: float64, int64 or uint64.
struct TileFold {
  TileFold(Fold kind, DType accumulator);

  /// Sets totals to the fold's identity.
  void (*start)(void* totals, std::int64_t count);
  void (*add)(void* totals, const void* values, TileShape shape, TileAxes axes);
  /// Converts totals to `out`'s dtype, after dividing them by `divisor` if they are floats, and writes them from
  /// `offset` on.
  void (*store)(const Operand& out, std::int64_t offset, TileStrides strides, const void* totals, TileShape shape,
                double divisor);
};

}  // namespace ndops::detail::fusion
