#pragma once

#include <ndops/scalar.hpp>

#include "ops/common/backend.hpp"

namespace ndops::helpers {

/// Copies between any two layouts of one element width. `source` broadcasts to `target`.
void copy(Cpu on, const Operand& target, const Operand& source);
void copy(Cuda on, const Operand& target, const Operand& source);

/// The same between two different dtypes.
void cast(Cpu on, const Operand& target, const Operand& source);
void cast(Cuda on, const Operand& target, const Operand& source);

/// Whichever of those two applies.
template <class On>
void copy_or_cast(On on, const Operand& target, const Operand& source) {
  if (source.dtype != target.dtype) cast(on, target, source);
  else if (source.data != target.data) copy(on, target, source);
}

/// `source`, or if it runs across `target` and that would be slow, a scratch copy that runs along it.
inline const Operand& aligned_with(Cpu /*on*/, const Operand& /*target*/, const Operand& source) {
  return source;  // NOLINT(bugprone-return-const-ref-from-parameter)
}
#ifdef NDOPS_WITH_CUDA
Operand aligned_with(Cuda on, const Operand& target, const Operand& source);
#endif

/// Sets every element to the low bytes of `bits`.
template <class On>
void fill_bits(On on, const Operand& target, std::uint64_t bits) {
  copy(on, target, {{target.dtype, {}}, &bits, true});
}

/// `source` if it is dense and in C order, else a scratch copy that is.
template <class On>
Operand dense(On on, const Operand& source) {
  if (source.layout.is_dense()) return source;
  const Operand result = on->scratch(source.dtype, source.shape());
  copy(on, result, source);
  return result;
}

/// The bits of a number in a dtype.
std::uint64_t bits_of(Scalar value, DType dtype);

}  // namespace ndops::helpers
