// Convolution through cuDNN, on dense operands with their channels either second or last in memory.
#include "ops/vendor/cuda/cudnn.hpp"

#include "ops/engine/staging.hpp"
#include "ops/image/convolve.hpp"
#include "ops/image/tuning.hpp"

namespace ndops::detail {
namespace {

using namespace cudnn;
using namespace imaging;

ShapeInfo dense_layout(const Shape& shape, bool channels_last) {
  if (!channels_last) return ShapeInfo(shape);
  return {shape, {shape[1] * shape[2] * shape[3], 1, shape[1] * shape[3], shape[1]}};
}

bool has_layout(const Operand& array, const ShapeInfo& layout) {
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.extent(axis) > 1 && array.layout.stride(axis) != layout.stride(axis)) return false;
  }
  return true;
}

double products_of(const ConvolutionJob& job) {
  const std::int64_t pixels = job.out.size() / job.out.shape()[1];
  return static_cast<double>(pixels) * static_cast<double>(job.weight.size());
}

/// The padding after the image. Where that before it gives the same windows it is used, since more engines take that.
std::int64_t padding_after(const ConvolutionJob& job, int i) {
  const Window& window = job.windows[i];
  const std::int64_t least = reach_of(job, i) - job.x.shape()[2 + i] - window.padding;
  return window.padding >= least && window.padding < least + window.stride ? window.padding
                                                                           : std::max<std::int64_t>(least, 0);
}

}  // namespace

bool imaging::convolve_by_cudnn(Cuda launch, const ConvolutionJob& job) {
  const DType dtype = job.x.dtype;
  const Dims before{job.windows[0].padding, job.windows[1].padding},
      after{padding_after(job, 0), padding_after(job, 1)};
  if (job.x.size() == 0 || std::max({job.x.size(), job.out.size(), job.weight.size()}) > INT32_MAX) return false;
  const bool is_deep_and_small = dtype == DType::float32 && !job.tf32 && job.groups == 1 &&
                                 job.out.size() / job.out.shape()[1] <= kMaxPixelsByColumns &&
                                 job.weight.size() / job.out.shape()[1] >= kMinDepthByColumns;
  if (is_deep_and_small) return false;

  const ScratchScope scope(*launch);
  const bool channels_last = !job.x.layout.is_dense() && has_layout(job.x, dense_layout(job.x.shape(), true));
  const auto layout_of = [&](const Operand& array) {
    return ArrayInfo{dtype, dense_layout(array.shape(), channels_last)};
  };
  const auto staged = [&](const Operand& array) {
    const ArrayInfo wanted = layout_of(array);
    return Staged(
        launch, array,
        is_aligned(array, kAlignment) && has_layout(array, wanted.layout) ? std::nullopt : std::optional(wanted));
  };
  const Staged x = staged(job.x), weight = staged(job.weight), out = staged(job.out);

  const Dims strides{job.windows[0].stride, job.windows[1].stride},
      dilations{job.windows[0].dilation, job.windows[1].dilation};
  // A transform's rounding would show in 16-bit floats, and in a small job it gains nothing.
  Problem problem{.key = {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, data_type_of(dtype), job.tf32,
                          before[0], before[1], after[0], after[1], strides[0], strides[1], dilations[0], dilations[1]},
                  .describe = {},
                  .is_full_precision = dtype == DType::float32 && !job.tf32,
                  .may_transform = dtype == DType::float32 && products_of(job) >= kMinTransformedProducts};
  problem.add_operand(layout_of(job.x), x.load().data);
  problem.add_operand(layout_of(job.weight), weight.load().data);
  problem.add_operand(layout_of(job.out), out.operand().data);
  problem.describe = [&](Graph& graph) {
    const bool is_wide = dtype == DType::float64;
    const auto factor = [&](Attribute::Name name, float value) {
      return is_wide ? Attribute(name, CUDNN_TYPE_DOUBLE, double{value}) : Attribute(name, CUDNN_TYPE_FLOAT, value);
    };
    const Descriptor windows =
        graph.describe(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
                       {{CUDNN_ATTR_CONVOLUTION_COMP_TYPE, is_wide ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT},
                        {CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION},
                        {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, Dims{2}},
                        {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, before},
                        {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, after},
                        {CUDNN_ATTR_CONVOLUTION_DILATIONS, dilations},
                        {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, strides}});
    graph.add(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
              {{CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, graph.operand(layout_of(job.x)).descriptor},
               {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, graph.operand(layout_of(job.weight)).descriptor},
               {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, graph.operand(layout_of(job.out)).descriptor},
               {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, windows},
               factor(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, 1),
               factor(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, 0)});
  };
  const Outcome outcome = run(launch, problem);
  if (outcome == Outcome::unsupported) return false;
  if (outcome == Outcome::transformed) redo_non_finite_pixels(launch, job, out.operand());
  out.store();
  return true;
}

}  // namespace ndops::detail
