// What the diagonal family's declarations ask of a backend.
#pragma once

#include "ops/engine/copy.hpp"
#include "ops/engine/position.hpp"
#include "shape/views.hpp"

namespace ndops::detail::helpers {

/// Keeps the diagonals from `lowest` to `highest`, and clears the rest.
struct Band {
  template <class T>
  NDOPS_HOST_DEVICE T operator()(T value, Position diagonal) const {
    return diagonal.offset >= lowest && diagonal.offset <= highest ? value : 0;
  }

  std::int64_t lowest, highest;
};

void keep_band(Cpu launch, const Operand& out, const Operand& x, Band band);
void keep_band(Cuda launch, const Operand& out, const Operand& x, Band band);

inline Operand diagonal_view(const Operand& matrices, std::int64_t offset) {
  const auto [layout, shift] = diagonal_of(matrices.layout, offset);
  return matrices.view(layout, shift);
}

/// Writes the matrices of `background`, or zeros if it is null, with `diagonal` laid over them.
void overlay_diagonal(Cpu launch, const Operand& out, const Operand* background, const Operand& diagonal,
                      std::int64_t offset);
void overlay_diagonal(Cuda launch, const Operand& out, const Operand* background, const Operand& diagonal,
                      std::int64_t offset);

/// `overlay_diagonal` for any layouts. In place, it writes only the diagonal.
template <class Backend>
void overlay_in_two_steps(Backend launch, const Operand& out, const Operand* background, const Operand& diagonal,
                          std::int64_t offset) {
  if (background == nullptr) fill_bits(launch, out, 0);
  else if (background->data != out.data) copy(launch, out, *background);
  if (diagonal.size() > 0) copy(launch, diagonal_view(out, offset), diagonal);
}

}  // namespace ndops::detail::helpers
