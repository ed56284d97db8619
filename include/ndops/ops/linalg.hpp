// Linear algebra on the matrices in the last two axes.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct MatmulOptions {
  /// Lets the GPU round float32 inputs to TF32, which is faster.
  bool tf32 = false;
};
/// Matrix products. The leading axes broadcast, and a vector is a row on the left and a column on the right.
/// [..., m, k] and [..., k, n] give [..., m, n], of their promoted dtype. NumPy's `matmul`.
NDArray matmul(const NDArray& a, const NDArray& b, const MatmulOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
