// Copying and casting for code below the ops, which reaches them through the registry.
#pragma once

#include <ndops/ndarray.hpp>

namespace ndops::detail {

void assign(const NDArray& target, const NDArray& source, const Context& context);
NDArray dense_copy(const NDArray& source, DType dtype, const Context& context);
/// Whether `array` holds bools that others wrote, which may be true bytes other than 1.
bool may_have_loose_bools(const NDArray& array);
/// A dense copy of such an array in which each byte is 0 or 1.
NDArray strict_bools(const NDArray& array, const Context& context);

}  // namespace ndops::detail
