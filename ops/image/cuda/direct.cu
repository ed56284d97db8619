// Direct convolution, of just those pixels that a transform has left not finite. A thread looks over a few.
#include "ops/engine/cuda/visit.cuh"
#include "ops/image/convolve.hpp"

namespace ndops::detail {
namespace {

constexpr int kPerThread = 8;

struct RedoPixels {
  __device__ void operator()(const Offsets<1>& /*at*/, std::int64_t thread) const {
    unsigned spoiled = 0;
#pragma unroll
    for (int i = 0; i < kPerThread; ++i) {
      const std::int64_t pixel = thread + i * threads;
      spoiled |= (pixel < pixels && !isfinite(out[pixel]) ? 1U : 0U) << i;
    }
    for (; spoiled != 0; spoiled &= spoiled - 1) {
      const std::int64_t pixel = thread + (__ffs(spoiled) - 1) * threads;
      out[pixel] = convolved(places(pixel));
    }
  }

  /// `at` has an image, a filter, a row and a column. The padding is multiplied too, as it is by the other methods.
  __device__ float convolved(const Offsets<4>& at) const {
    const float* const image = x + at[0] * x_strides[0] + at[1] / group_filters * channels * x_strides[1];
    float sum = 0;
    for (std::int64_t i = 0; i < windows[0].size; ++i) {
      for (std::int64_t j = 0; j < windows[1].size; ++j) {
        const std::int64_t row = at[2] * windows[0].stride + i * windows[0].dilation - windows[0].padding;
        const std::int64_t column = at[3] * windows[1].stride + j * windows[1].dilation - windows[1].padding;
        const bool is_inside = row >= 0 && row < height && column >= 0 && column < width;
        for (std::int64_t c = 0; c < channels; ++c) {
          sum += weight[at[1] * weight_strides[0] + c * weight_strides[1] + i * weight_strides[2] +
                        j * weight_strides[3]] *
                 (is_inside ? image[c * x_strides[1] + row * x_strides[2] + column * x_strides[3]] : 0);
        }
      }
    }
    return sum;
  }

  float* out;
  const float *x, *weight;
  Offsets<4> x_strides, weight_strides;
  Windows windows;
  /// The channels and the filters of a group.
  std::int64_t channels, group_filters;
  std::int64_t height, width, pixels, threads;
  /// From a pixel's place in memory to its coordinates.
  DeviceLoop<4> places;
};

Offsets<4> strides_of(const Operand& array) {
  return {array.layout.stride(0), array.layout.stride(1), array.layout.stride(2), array.layout.stride(3)};
}

}  // namespace

void imaging::redo_non_finite_pixels(Cuda launch, const ConvolutionJob& job, const Operand& out) {
  Loop<4> places;
  for (const int axis : out.layout.is_dense() ? std::array{3, 2, 1, 0} : std::array{1, 3, 2, 0})
    places.add({out.shape()[axis], {axis == 0, axis == 1, axis == 2, axis == 3}});
  const std::int64_t threads = ceil_div(out.size(), kPerThread);
  visit_all(launch, counted_loop(threads),
            RedoPixels{out.as<float>(), job.x.as<float>(), job.weight.as<float>(), strides_of(job.x),
                       strides_of(job.weight), job.windows, job.weight.shape()[1], out.shape()[1] / job.groups,
                       job.x.shape()[2], job.x.shape()[3], out.size(), threads, places});
}

}  // namespace ndops::detail
