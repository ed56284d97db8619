#pragma once

#include <ndops/ndarray.hpp>

namespace ndops::detail {

/// A view of the bytes of an array whose elements are adjacent.
inline NDArray bytes_of(const NDArray& dense) {
  const int width = size_of(dense.dtype());
  return {dense.buffer(), ShapeInfo({dense.size() * width}), DType::uint8, dense.offset() * width};
}

}  // namespace ndops::detail
