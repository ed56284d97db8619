// Working on a temporary copy of a view, when its buffer cannot come to the op's side, or is not worth bringing.
#pragma once

#include <ndops/ndarray.hpp>

namespace ndops::detail {

/// A copy of `array`'s elements for `context` to read. Only those elements are transferred.
NDArray staged_copy(const NDArray& array, const Context& context);
/// Copies a result that was made on `context` to a view on the other side. Only its elements are transferred.
void write_back(const NDArray& target, const NDArray& staged, const Context& context);
/// `array` itself, or such a copy if that is better for reading it on the host. Its bools are 0 or 1.
NDArray readable_on_host(const NDArray& array);

}  // namespace ndops::detail
