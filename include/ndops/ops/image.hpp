// Convolution, pooling and resizing. Images are [batch, channels, height, width], and may lie in memory in any way.
// An option for the two spatial axes is {height, width}, or one number for both.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct Conv2dOptions {
  /// The distance between windows.
  Dims strides{1, 1};
  /// The zeros around the image: {height, width} on both sides, or {top, left, bottom, right}.
  Dims padding{0, 0};
  /// The distance between a window's elements.
  Dims dilations{1, 1};
  /// The channels are cut into this many groups, and each group of the result sees one of those of `x`.
  std::int64_t groups = 1;
  /// Lets the GPU round float32 inputs to TF32, which is faster.
  bool tf32 = false;
};
/// The cross-correlation of images with filters, plus a bias for each filter.
/// `weight` is [filters, channels / groups, height, width], and `bias` is [filters]. The result is [batch, filters,
/// rows, columns], of their promoted dtype. PyTorch's `conv2d`.
NDArray conv2d(const NDArray& x, const NDArray& weight, const std::optional<NDArray>& bias = {},
               const Conv2dOptions& options = {}, const Call& call = {});

struct Pool2dOptions {
  /// The size of a window.
  Required<Dims> window{};
  /// The distance between windows. By default their size.
  Dims strides{};
  /// How far a window may overhang, which is less than its size: {height, width}, or {top, left, bottom, right}.
  Dims padding{0, 0};
};
/// The maximum of each window of an image. NaN propagates.
/// The result is [batch, channels, rows, columns], of the dtype of `x`. PyTorch's `max_pool2d`.
NDArray max_pool2d(const NDArray& x, const Pool2dOptions& options, const Call& call = {});
/// The mean of each window of an image, in which padding does not count.
/// The result is [batch, channels, rows, columns], of the dtype of `x` if that is a float, else float64. PyTorch's
/// `avg_pool2d` with `count_include_pad=False`.
NDArray avg_pool2d(const NDArray& x, const Pool2dOptions& options, const Call& call = {});

/// How `resize` finds a value between pixels.
enum class ResizeMethod : std::uint8_t { linear, nearest };
/// Their names, for calls by name.
constexpr auto option_names(ResizeMethod /*unused*/) { return std::array{"linear", "nearest"}; }

struct ResizeOptions {
  /// The new height and width.
  Required<Dims> size{};
  /// Bilinear interpolation, or the pixel under each new one's centre.
  ResizeMethod method = ResizeMethod::linear;
  /// Widens the linear filter when shrinking, so that every pixel counts.
  bool antialias = false;
};
/// Resamples the last two axes, with each pixel's centre at its middle.
/// `nearest` keeps the dtype, and so does `linear` for floats; it gives float64 for others. PyTorch's `interpolate`, in
/// the modes `bilinear` and `nearest-exact`.
NDArray resize(const NDArray& x, const ResizeOptions& options, const Call& call = {});

}  // namespace NDOPS_API ndops
