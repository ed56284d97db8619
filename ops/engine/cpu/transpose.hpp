#pragma once

#include "ops/engine/cpu/tile.hpp"

namespace ndops::detail {

/// `move_tile` where the target's rows are dense and `to_pitch` apart, and the source's columns `from_pitch` apart.
/// Each side is 2 or more. Returns false, having done nothing, for a tile that is too narrow for vectors.
bool transpose_tile(void* to, std::int64_t to_pitch, const void* from, std::int64_t from_pitch, TileShape shape,
                    int width);

}  // namespace ndops::detail
