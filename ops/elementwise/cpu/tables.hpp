// A function of one 16-bit float has few enough values to look them all up.
#pragma once

#include "ops/elementwise/helpers.hpp"

namespace ndops::detail::elementwise {

/// Maps a unary functor through its table, which `helpers::apply` fills at first use. Returns false, having done
/// nothing, unless the job is of 16-bit floats and is larger than a table.
bool map_by_table(Cpu launch, const Maths& functor, const MapJob& job);

}  // namespace ndops::detail::elementwise
