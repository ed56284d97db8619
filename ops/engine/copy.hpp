// Copying and casting, which every family builds on. ops/copy defines them.
#pragma once

#include <ndops/scalar.hpp>

#include "ops/engine/backend.hpp"

namespace ndops::detail::helpers {

/// Copies between any two layouts of real dtypes of one width. `source` broadcasts to `target`.
void copy(Cpu launch, const Operand& target, const Operand& source);
void copy(Cuda launch, const Operand& target, const Operand& source);

/// The same between two different dtypes.
void cast(Cpu launch, const Operand& target, const Operand& source);
void cast(Cuda launch, const Operand& target, const Operand& source);

/// Either of those, where a dtype is complex or float8. A complex source needs a complex target.
void copy_extended(Cpu launch, const Operand& target, const Operand& source);
void copy_extended(Cuda launch, const Operand& target, const Operand& source);

/// Whichever of those applies.
template <class Backend>
void copy_or_cast(Backend launch, const Operand& target, const Operand& source) {
  if (!is_real(target.dtype) || !is_real(source.dtype)) copy_extended(launch, target, source);
  else if (source.dtype != target.dtype) cast(launch, target, source);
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

/// Sets every element to the low bytes of `bits`, followed by zeros.
template <class Backend>
void fill_bits(Backend launch, const Operand& target, std::uint64_t bits) {
  std::array<std::uint64_t, 2> words{bits, 0};
  copy_or_cast(launch, target, {{target.dtype, {}}, words.data(), true});
}

/// The bits of a number in a dtype; in a complex one, those of the real part.
std::uint64_t bits_of(Scalar value, DType dtype);

}  // namespace ndops::detail::helpers
