// Lets a map's functor know where it is.
#pragma once

#include <ndops/launch.hpp>

namespace ndops::detail {

/// An input of `map` that is in no memory: each element is its own offset.
struct Position {
  std::int64_t offset;
};

/// The operand for such an input. With a dense layout it gives C-order positions.
inline Operand positions_in(const ShapeInfo& layout) { return {{DType::int64, layout}}; }

/// For each element of the matrices of a shape, how far it is above the main diagonal.
inline Operand diagonal_numbers(const Shape& shape) {
  return positions_in({{shape[shape.size() - 2], shape.back()}, {-1, 1}});
}

}  // namespace ndops::detail
