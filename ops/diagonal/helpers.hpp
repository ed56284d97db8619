#pragma once

#include "ops/copy/helpers.hpp"
#include "shape/views.hpp"

namespace ndops::helpers {

inline Operand diagonal_view(const Operand& matrices, std::int64_t offset) {
  const auto [layout, shift] = diagonal_of(matrices.layout, offset);
  return matrices.view(layout, shift);
}

/// Writes the matrices of `background`, or zeros if it is null, with `diagonal` laid over them.
void overlay_diagonal(Cpu on, const Operand& out, const Operand* background, const Operand& diagonal,
                      std::int64_t offset);
void overlay_diagonal(Cuda on, const Operand& out, const Operand* background, const Operand& diagonal,
                      std::int64_t offset);

/// `overlay_diagonal` for any layouts. In place, it writes only the diagonal.
template <class On>
void overlay_in_two_steps(On on, const Operand& out, const Operand* background, const Operand& diagonal,
                          std::int64_t offset) {
  if (background == nullptr) fill_bits(on, out, 0);
  else if (background->data != out.data) copy(on, out, *background);
  if (diagonal.size() > 0) copy(on, diagonal_view(out, offset), diagonal);
}

}  // namespace ndops::helpers
