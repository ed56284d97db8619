// What the image family's declarations ask of a backend.
#pragma once

#include <array>
#include <ndops/ops/image.hpp>

#include "ops/engine/backend.hpp"

namespace ndops::detail {

/// How windows slide along one axis.
struct Window {
  std::int64_t size, stride, dilation;
  /// The padding before the first element.
  std::int64_t padding;
};
/// Down an image, and across it.
using Windows = std::array<Window, 2>;

/// All have one dtype.
struct ConvolutionJob {
  Operand out, x, weight;
  std::optional<Operand> bias;
  Windows windows;
  std::int64_t groups;
  bool tf32;
};

/// Both have one dtype, which is floating for an average. Every window holds an element.
struct PoolJob {
  Operand out, x;
  Windows windows;
  bool averages;
};

/// Both have one dtype, which is floating for a linear filter.
struct ResizeJob {
  Operand out, x;
  ResizeMethod method;
  bool antialias;
};

namespace helpers {

void convolve(Cpu launch, const ConvolutionJob& job);
void convolve(Cuda launch, const ConvolutionJob& job);

void pool(Cpu launch, const PoolJob& job);
void pool(Cuda launch, const PoolJob& job);

void resize(Cpu launch, const ResizeJob& job);
void resize(Cuda launch, const ResizeJob& job);

}  // namespace helpers
}  // namespace ndops::detail
