// Ops on the matrices in the last two axes.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct MatmulOptions {
  /// Lets the GPU round float32 inputs to TF32, which is faster.
  bool tf32 = false;
};
/// NumPy's: the leading axes broadcast, and a vector is a row on the left and a column on the right.
NDArray matmul(const NDArray& a, const NDArray& b, const MatmulOptions& options = {}, const Call& call = {});

struct TriangleOptions {
  /// The last diagonal to keep: positive is above the main one.
  std::int64_t offset = 0;
};
NDArray triu(const NDArray& x, const TriangleOptions& options = {}, const Call& call = {});
NDArray tril(const NDArray& x, const TriangleOptions& options = {}, const Call& call = {});

struct MatrixBandPartOptions {
  /// How many diagonals to keep below the main one, and above it. A negative number keeps them all.
  Required<std::int64_t> lower{};
  Required<std::int64_t> upper{};
};
NDArray matrix_band_part(const NDArray& x, const MatrixBandPartOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
