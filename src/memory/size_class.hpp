#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

namespace ndops::detail {

/// Rounds up to one of eight sizes in each doubling, so that arrays of changing shapes share cached blocks.
inline std::size_t size_class_of(std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 8, 1);
  return (bytes + step - 1) / step * step;
}

}  // namespace ndops::detail
