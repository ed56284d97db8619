// How ops that only move elements take the complex and float8 dtypes: as real ones, so that no kernel is compiled
// again.
#pragma once

#include <ndops/launch.hpp>

#include "shape/views.hpp"

namespace ndops::detail {

/// The real parts of a complex operand for 0, and its imaginary parts for 1.
inline Operand part_of_complex(const Operand& operand, int index) {
  const Operand parts{{part_dtype(operand.dtype), {}}, operand.data, operand.on_host};
  return parts.view(layout_of_parts(operand.layout), index);
}

/// Both parts of a complex operand whose rank leaves room for them, along a new last axis.
inline Operand both_parts(const Operand& operand) {
  const Operand real = part_of_complex(operand, 0);
  Shape shape = real.shape();
  Dims strides = real.layout.strides();
  shape.push_back(2);
  strides.push_back(1);
  return real.view({shape, strides});
}

/// One of the words, of up to 8 bytes, that an element moves as. Only complex128 has two.
struct Word {
  /// That word of each element, in a real dtype.
  Operand operator()(const Operand& operand) const {
    if (is_real(operand.dtype)) return operand;
    if (operand.dtype == DType::complex128) return part_of_complex(operand, index);
    return {{is_float8(operand.dtype) ? DType::uint8 : DType::uint64, operand.layout}, operand.data, operand.on_host};
  }
  /// That word of a real number, whose `bits_of` these are.
  std::uint64_t operator()(std::uint64_t bits) const { return index == 0 ? bits : 0; }

  int index;
};

/// Calls `move(word)` for each Word of a dtype.
template <class Move>
void for_each_word(DType dtype, Move move) {
  for (int index = 0; index < (dtype == DType::complex128 ? 2 : 1); ++index) move(Word{index});
}

}  // namespace ndops::detail
