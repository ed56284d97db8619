// Chooses how to convolve. What neither cuDNN nor the CPU's panels take goes by im2col (Chellapilla, Puri and Simard,
// 2006). A copy of a strided view lays each window out as a column, and the filters multiply those columns. It takes a
// few images, or a few rows of one, at a time.
#include "ops/image/convolve.hpp"

#include "ops/engine/staging.hpp"
#include "ops/linalg/helpers.hpp"
#include "shape/broadcast.hpp"

namespace ndops::detail {
namespace {

using namespace imaging;

/// The most memory for columns, unless those of one row of one image need more.
template <class Backend>
constexpr std::int64_t kColumnBytes = std::same_as<Backend, Cpu> ? 4 << 20 : 256 << 20;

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

/// Leaves out the bias.
template <class Backend>
void convolve_by_columns(Backend launch, const ConvolutionJob& job) {
  if (job.weight.size() == 0) return helpers::fill_bits(launch, job.out, 0);
  const Shape& shape = job.out.shape();
  const std::int64_t depth = job.weight.size() / shape[1];
  const Operand filters = with_shape(launch, job.weight, {job.groups, shape[1] / job.groups, depth});
  const bool is_padded = padded_shape(job) != job.x.shape();
  const Operand windows = windows_of(is_padded ? padded_copy(launch, job, job.x.dtype) : job.x, job);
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

template <class Backend>
void add_filter_bias(Backend launch, const ConvolutionJob& job) {
  if (job.bias) helpers::add_bias(launch, job.out, job.bias->view(expanded(job.bias->layout, {1, 2})));
}

}  // namespace

void helpers::convolve(Cpu launch, const ConvolutionJob& job) {
  if (job.x.dtype != DType::float64 && job.weight.size() > 0) return convolve_by_panels(launch, job);
  convolve_by_columns(launch, job);
  add_filter_bias(launch, job);
}

#ifdef NDOPS_WITH_CUDA
void helpers::convolve(Cuda launch, const ConvolutionJob& job) {
#ifdef NDOPS_WITH_CUDNN
  if (convolve_by_cudnn(launch, job)) return add_filter_bias(launch, job);
#endif
  convolve_by_columns(launch, job);
  add_filter_bias(launch, job);
}
#endif

}  // namespace ndops::detail
