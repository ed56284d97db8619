#pragma once

#include <ndops/ndarray.hpp>

#include "src/memory/buffer.hpp"

namespace ndops::detail {

/// Marks a new array as standing for a C++ number, which can never change.
inline NDArray constant(NDArray number) {
  number.buffer()->make_read_only();
  return number;
}

}  // namespace ndops::detail
