// Copying and casting for code below the ops, which reaches them through the registry.
#pragma once

#include <ndops/ndarray.hpp>

namespace ndops::detail {

void assign(const NDArray& target, const NDArray& source, const Context& context);
NDArray dense_copy(const NDArray& source, DType dtype, const Context& context);

}  // namespace ndops::detail
