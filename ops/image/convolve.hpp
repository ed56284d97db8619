// What the ways of convolving share.
#pragma once

#include <algorithm>

#include "ops/engine/copy.hpp"
#include "ops/engine/views.hpp"
#include "ops/image/helpers.hpp"

namespace ndops::detail::imaging {

/// The zeros that follow a padded copy, so that it can be read by whole vectors.
inline constexpr std::int64_t kSpareElements = 16;

/// How far the windows reach down an image for 0, and across it for 1, from the start of its padding.
inline std::int64_t reach_of(const ConvolutionJob& job, int i) {
  const Window& window = job.windows[i];
  return (job.out.shape()[2 + i] - 1) * window.stride + (window.size - 1) * window.dilation + 1;
}

/// That of the images, with as much of their padding as the windows reach.
inline Shape padded_shape(const ConvolutionJob& job) {
  Shape shape = job.x.shape();
  for (int i = 0; i < 2; ++i) shape[2 + i] = std::max(shape[2 + i] + job.windows[i].padding, reach_of(job, i));
  return shape;
}

/// The images in that shape, dense and in C order.
template <class Backend>
Operand padded_copy(Backend launch, const ConvolutionJob& job, DType dtype) {
  const ShapeInfo layout(padded_shape(job));
  const Operand all = launch->scratch(dtype, {layout.size() + kSpareElements}), images = all.view(layout);
  helpers::fill_bits(launch, layout.size() > job.x.size() ? all : narrowed(all, 0, layout.size(), kSpareElements), 0);
  const Operand rows = narrowed(images, 2, job.windows[0].padding, job.x.shape()[2]);
  if (job.x.size() > 0)
    helpers::copy_or_cast(launch, narrowed(rows, 3, job.windows[1].padding, job.x.shape()[3]), job.x);
  return images;
}

/// For float32 and narrower, and filters that are not empty.
void convolve_by_panels(Cpu launch, const ConvolutionJob& job);

/// Leaves out the bias. Returns false, having written nothing, if cuDNN has no good engine for the job.
bool convolve_by_cudnn(Cuda launch, const ConvolutionJob& job);
/// Works out again each float32 in `out` that is not finite, since a transform spreads an infinity or a NaN to windows
/// that do not hold it. `out` stands for the job's, and is dense, with its channels second or last.
void redo_non_finite_pixels(Cuda launch, const ConvolutionJob& job, const Operand& out);

}  // namespace ndops::detail::imaging
