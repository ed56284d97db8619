// Copying and casting, which every family builds on. ops/copy defines them.
#pragma once

#include <ndops/scalar.hpp>

#include "ops/engine/backend.hpp"

namespace ndops::detail::helpers {

/// Copies between any two layouts of one element width. `source` broadcasts to `target`.
void copy(Cpu launch, const Operand& target, const Operand& source);
void copy(Cuda launch, const Operand& target, const Operand& source);

/// The same between two different dtypes.
void cast(Cpu launch, const Operand& target, const Operand& source);
void cast(Cuda launch, const Operand& target, const Operand& source);

/// Whichever of those two applies.
template <class Backend>
void copy_or_cast(Backend launch, const Operand& target, const Operand& source) {
  if (source.dtype != target.dtype) cast(launch, target, source);
  else if (source.data != target.data) copy(launch, target, source);
}

#ifdef NDOPS_WITH_CUDA
/// Whether a kernel that walks `target` in its own order would read `source` in scattered pieces, and too much of it
/// for the cache to hide that.
bool runs_across(const Operand& target, const Operand& source);
#endif

/// The bits that a copy of floats gives in place of each kind that is not finite.
struct Replacements {
  std::uint64_t nan, plus_infinity, minus_infinity;
  /// Whether the finite ones change sign.
  bool negates = false;
};
void replace(Cpu launch, const Operand& out, const Operand& x, const Replacements& with);
void replace(Cuda launch, const Operand& out, const Operand& x, const Replacements& with);

/// Sets every element to the low bytes of `bits`.
template <class Backend>
void fill_bits(Backend launch, const Operand& target, std::uint64_t bits) {
  copy(launch, target, {{target.dtype, {}}, &bits, true});
}

/// The bits of a number in a dtype.
std::uint64_t bits_of(Scalar value, DType dtype);

}  // namespace ndops::detail::helpers
