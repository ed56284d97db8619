// Convolution by im2col (Chellapilla, Puri and Simard, 2006). A copy of a strided view lays each window out as a
// column, and the filters multiply those columns. It takes a few images, or a few rows of one, at a time.
#include "ops/engine/staging.hpp"
#include "ops/image/helpers.hpp"
#include "ops/linalg/helpers.hpp"
#include "shape/broadcast.hpp"

namespace ndops::detail {
namespace {

/// The most memory for columns, unless those of one row of one image need more. The GPU's has not been tuned.
template <class Backend>
constexpr std::int64_t kColumnBytes = std::same_as<Backend, Cpu> ? 4 << 20 : 256 << 20;

Operand narrowed(const Operand& array, int axis, std::int64_t first, std::int64_t count) {
  return array.view({array.shape().with(axis, count), array.layout.strides()}, first * array.layout.stride(axis));
}

/// The images, with as much of their padding as the windows reach.
template <class Backend>
Operand padded(Backend launch, const ConvolutionJob& job) {
  Shape shape = job.x.shape();
  for (int i = 0; i < 2; ++i) {
    const Window& window = job.windows[i];
    const std::int64_t reach = (job.out.shape()[2 + i] - 1) * window.stride + (window.size - 1) * window.dilation + 1;
    shape[2 + i] = std::max(shape[2 + i] + window.padding, reach);
  }
  if (shape == job.x.shape()) return job.x;
  const Operand whole = launch->scratch(job.x.dtype, shape);
  helpers::fill_bits(launch, whole, 0);
  const Operand rows = narrowed(whole, 2, job.windows[0].padding, job.x.shape()[2]);
  if (job.x.size() > 0) helpers::copy(launch, narrowed(rows, 3, job.windows[1].padding, job.x.shape()[3]), job.x);
  return whole;
}

/// A view of padded images as [batch, channels, window's rows, window's columns, rows, columns].
Operand windows_of(const Operand& x, const ConvolutionJob& job) {
  const auto& [down, across] = job.windows;
  const Shape shape{x.shape()[0], x.shape()[1], down.size, across.size, job.out.shape()[2], job.out.shape()[3]};
  const Dims steps{1, 1, down.dilation, across.dilation, down.stride, across.stride};
  Dims strides;
  for (int axis = 0; axis < shape.size(); ++axis)
    strides.push_back(shape[axis] == 1 ? 0 : steps[axis] * x.layout.stride(axis < 4 ? axis : axis - 2));
  return x.view({shape, strides});
}

/// `out` is some whole rows of some images, and `filters` is [groups, filters of each, depth].
template <class Backend>
void multiply_windows(Backend launch, const Operand& out, const Operand& filters, const Operand& windows, bool tf32) {
  const ScratchScope scope(*launch);
  const std::int64_t images = out.shape()[0], pixels = out.shape()[2] * out.shape()[3];
  const std::int64_t groups = filters.shape()[0], each = filters.shape()[1], depth = filters.shape()[2];
  const Shape products{images, groups, each, pixels};
  const Staged result(launch, out, reshaped(out.layout, products) ? std::nullopt : in_c_order(out));
  helpers::matmul(launch, with_shape(launch, result.operand(), products),
                  filters.view(broadcast_layout(filters.layout, {images, groups, each, depth})),
                  with_shape(launch, windows, {images, groups, depth, pixels}), tf32);
  result.store();
}

template <class Backend>
void convolve_by_columns(Backend launch, const ConvolutionJob& job) {
  const Shape& shape = job.out.shape();
  if (job.weight.size() == 0) {
    helpers::fill_bits(launch, job.out, 0);
  } else {
    const std::int64_t depth = job.weight.size() / shape[1];
    const Operand filters = with_shape(launch, job.weight, {job.groups, shape[1] / job.groups, depth});
    const Operand windows = windows_of(padded(launch, job), job);
    const std::int64_t per_row = windows.size() / shape[0] / shape[2];
    const std::int64_t fitting = std::max<std::int64_t>(kColumnBytes<Backend> / size_of(job.x.dtype) / per_row, 1);
    const std::int64_t rows = even_piece(shape[2], fitting);
    const std::int64_t images = even_piece(shape[0], std::max<std::int64_t>(fitting / shape[2], 1));
    for (std::int64_t image = 0; image < shape[0]; image += images) {
      for (std::int64_t row = 0; row < shape[2]; row += rows) {
        const auto piece = [&](const Operand& array, int axis) {
          return narrowed(narrowed(array, 0, image, std::min(images, shape[0] - image)), axis, row,
                          std::min(rows, shape[2] - row));
        };
        multiply_windows(launch, piece(job.out, 2), filters, piece(windows, 4), job.tf32);
      }
    }
  }
  if (job.bias) helpers::add_bias(launch, job.out, job.bias->view(expanded(job.bias->layout, {1, 2})));
}

}  // namespace

void helpers::convolve(Cpu launch, const ConvolutionJob& job) {
  const Staged out = widened(launch, job.out);
  const auto bias = job.bias ? std::optional(widened(launch, *job.bias).load()) : std::nullopt;
  convolve_by_columns(launch, {out.operand(), widened(launch, job.x).load(), widened(launch, job.weight).load(), bias,
                               job.windows, job.groups, job.tf32});
  out.store();
}

#ifdef NDOPS_WITH_CUDA
void helpers::convolve(Cuda launch, const ConvolutionJob& job) { convolve_by_columns(launch, job); }
#endif

}  // namespace ndops::detail
