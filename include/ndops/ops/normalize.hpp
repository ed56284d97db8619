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

struct LayerNormOptions {
  /// Added to the variance.
  double epsilon = 1e-5;
};
/// (x - mean) / sqrt(variance + epsilon) * weight + bias, along the last axis.
/// `weight` and `bias` are vectors as long as that axis. The result has the shape of `x`, and their promoted dtype.
/// Neither a large mean nor squares that overflow that dtype harm it. PyTorch's `layer_norm`.
NDArray layer_norm(const NDArray& x, const std::optional<NDArray>& weight = {}, const std::optional<NDArray>& bias = {},
                   const LayerNormOptions& options = {}, const Call& call = {});

struct RmsNormOptions {
  /// Added to the mean square.
  double epsilon = 1e-5;
};
/// x / sqrt(mean(x * x) + epsilon) * weight, along the last axis.
/// `weight` is a vector as long as that axis. The result has the shape of `x`, and their promoted dtype. Squares that
/// overflow that dtype do not harm it. PyTorch's `rms_norm`.
NDArray rms_norm(const NDArray& x, const std::optional<NDArray>& weight = {}, const RmsNormOptions& options = {},
                 const Call& call = {});

}  // namespace NDOPS_API ndops
