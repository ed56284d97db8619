// Normalising along an axis.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct SoftmaxOptions {
  /// The axis to normalise along.
  std::int64_t axis = -1;
};
/// exp(x) over its sum along an axis, without overflow.
/// The result has the shape of `x`, and the dtype of `x` if that is a float, else float64. SciPy's `special.softmax`.
NDArray softmax(const NDArray& x, const SoftmaxOptions& options = {}, const Call& call = {});
/// The logarithm of softmax, without underflow.
/// The result has the shape of `x`, and the dtype of `x` if that is a float, else float64. SciPy's
/// `special.log_softmax`.
NDArray log_softmax(const NDArray& x, const SoftmaxOptions& options = {}, const Call& call = {});

}  // namespace NDOPS_API ndops
