// What the library's own makers of arrays share.
#pragma once

#include <ndops/ndarray.hpp>

#include "shape/fail.hpp"
#include "src/memory/buffer.hpp"

namespace ndops::detail {

/// A caller can cast any number to a DType.
inline void check_is_dtype(DType dtype) {
  if (dtype > DType::float64) fail<DTypeError>("'dtype' must be a DType, got {}", static_cast<int>(dtype));
}

/// Marks a new array as standing for a C++ number, which can never change.
inline NDArray constant(NDArray number) {
  number.buffer()->make_read_only();
  return number;
}

}  // namespace ndops::detail
