// Large products of 16-bit floats with odd extents, through copies that are padded with zeros. On such extents cuBLAS
// falls back to kernels that are several times slower.
#include "ops/linalg/cuda/alignment.hpp"
#include "ops/linalg/cuda/tuning.hpp"
#include "shape/broadcast.hpp"

namespace ndops::detail {
namespace {

Shape padded_shape(const Shape& shape) {
  return shape.with(-1, round_up(shape[-1], kAlignedHalves)).with(-2, round_up(shape[-2], kAlignedHalves));
}

bool needs_padding(const Operand& matrices) {
  return padded_shape(matrices.shape()) != matrices.shape() || !has_aligned_lines(matrices);
}

/// The part of padded matrices that `shape` covers.
Operand corner(const Operand& matrices, const Shape& shape) {
  return matrices.view({shape, matrices.layout.strides()});
}

/// A copy does not transpose, nor repeat what the batch broadcasts. The padding is zeros if `clears` is set.
Operand padded_copy(Cuda launch, const Operand& matrices, bool clears) {
  if (is_by_columns(matrices)) return transposed_matrices(padded_copy(launch, transposed_matrices(matrices), clears));
  const Operand distinct = distinct_matrices(matrices);
  const Operand copy = launch->scratch(matrices.dtype, padded_shape(distinct.shape()));
  if (clears) helpers::fill_bits(launch, copy, 0);
  helpers::copy(launch, corner(copy, distinct.shape()), distinct);
  return copy.view(broadcast_layout(copy.layout, padded_shape(matrices.shape())));
}

Operand padded(Cuda launch, const Operand& matrices) {
  return needs_padding(matrices) ? padded_copy(launch, matrices, true) : matrices;
}

}  // namespace

Operand with_aligned_starts(Cuda launch, const Operand& matrices) {
  return corner(padded_copy(launch, matrices, false), matrices.shape());
}

std::optional<std::int64_t> elements_to_pad(const Operand& out, const Operand& a, const Operand& b) {
  const double work = static_cast<double>(out.size()) * static_cast<double>(a.shape().back());
  if (work < kMinPaddedWork || is_aligned_product(out, a, b)) return std::nullopt;
  std::int64_t copied = 0;
  for (const Operand* array : {&out, &a, &b}) copied += needs_padding(*array) ? distinct_matrices(*array).size() : 0;
  if (work < static_cast<double>(copied) * kComputeBoundWork) return std::nullopt;
  return copied;
}

bool helpers::multiply_padded(Cuda launch, const Operand& out, const Operand& a, const Operand& b) {
  if (!elements_to_pad(out, a, b)) return false;
  const Operand c = needs_padding(out) ? launch->scratch(out.dtype, padded_shape(out.shape())) : out;
  matmul(launch, c, padded(launch, a), padded(launch, b), false);
  if (c.data != out.data) copy(launch, out, corner(c, out.shape()));
  return true;
}

}  // namespace ndops::detail
