// Declares conv2d, the pools and resize.
#include <algorithm>

#include "ops/declare/layers.hpp"
#include "ops/image/helpers.hpp"

namespace ndops {

using namespace detail;

namespace {

/// With options up to this, no arithmetic on places overflows.
constexpr std::int64_t kMaxSetting = INT32_MAX;

/// An option's height and width.
std::array<std::int64_t, 2> pair_of(const char* name, const Dims& given, std::int64_t least = 1) {
  if (given.empty() || given.size() > 2) fail<ArgumentError>("'{}' must be 1 or 2 numbers, got {}", name, given);
  if (std::ranges::min(given) < least || std::ranges::max(given) > kMaxSetting)
    fail<ArgumentError>("'{}' must be from {} to {}, got {}", name, least, kMaxSetting, given);
  return {given[0], given.back()};
}

void check_is_images(const ArrayInfo& x) {
  if (x.rank() != 4) fail<ShapeError>("'x' must be [batch, channels, height, width], got {}", x.shape());
}

/// Windows over the images of some shape.
struct Sliding {
  Sliding(const Shape& x, std::array<std::int64_t, 2> sizes, const Dims& strides, const Dims& padding,
          const Dims& dilations)
      : shape(x) {
    if (padding.empty() || padding.size() == 3 || padding.size() > 4)
      fail<ArgumentError>("'padding' must be 1, 2 or 4 numbers, got {}", padding);
    if (std::ranges::min(padding) < 0 || std::ranges::max(padding) > kMaxSetting)
      fail<ArgumentError>("'padding' must be from 0 to {}, got {}", kMaxSetting, padding);
    for (int i = 0; i < 2; ++i) {
      const Window& window = windows[i] = {sizes[i], pair_of("strides", strides)[i], pair_of("dilations", dilations)[i],
                                           padding[i % padding.size()]};
      after[i] = padding[(i + 2) % padding.size()];
      const std::int64_t room = x[2 + i] + window.padding + after[i] - ((window.size - 1) * window.dilation + 1);
      if (room < 0) {
        fail<ShapeError>("'x' must hold a window of {} with dilations {} and padding {}, got {}",
                         Dims{sizes[0], sizes[1]}, dilations, padding, x);
      }
      shape[2 + i] = room / window.stride + 1;
    }
  }

  Windows windows{};
  /// The padding at the far end of each axis.
  std::array<std::int64_t, 2> after{};
  /// That of `x`, with a place for each window.
  Shape shape;
};

Sliding sliding_of(const Shape& x, const Shape& weight, const Conv2dOptions& options) {
  return {x, {weight[2], weight[3]}, options.strides, options.padding, options.dilations};
}

void infer_conv2d(Inference& op, const Conv2dOptions& options) {
  check_is_images(op.input(0));
  const Shape &x = op.input(0).shape(), &weight = op.input(1).shape();
  const std::int64_t groups = options.groups;
  if (groups < 1 || x[1] % groups != 0)
    fail<ArgumentError>("'groups' must be 1 or more, and divide the channels of 'x' {}, got {}", x, groups);
  if (weight.size() != 4 || weight[1] != x[1] / groups || weight[0] % groups != 0) {
    fail<ShapeError>("'weight' must be [{}, {}, height, width], to suit 'x' {}, got {}",
                     groups == 1 ? "filters" : text("a multiple of {}", groups), x[1] / groups, x, weight);
  }
  if (std::min(weight[2], weight[3]) < 1 || std::max(weight[2], weight[3]) > kMaxSetting)
    fail<ShapeError>("'weight' must have a height and a width from 1 to {}, got {}", kMaxSetting, weight);
  check_is_vector_along(op, 2, "bias", "weight", weight, 0);
  op.add_output(promote_inputs(op, 3), sliding_of(x, weight, options).shape.with(1, weight[0]));
}

const auto& conv2d_op() {
  using Options = Conv2dOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "conv2d",
       .doc = "The cross-correlation of images with filters, plus a bias for each filter.",
       .inputs = {float_input("x"), float_input("weight"), optional_float_input("bias")},
       .outputs = {"result"},
       .options = {{"strides", &Options::strides, "The distance between windows: down, and across."},
                   {"padding", &Options::padding, "The zeros around the image: h,w or top,left,bottom,right."},
                   {"dilations", &Options::dilations, "The distance between a window's elements."},
                   {"groups", &Options::groups, "Each of this many groups of filters sees one group of channels."},
                   tf32_option<Options>()},
       .infer = infer_conv2d},
      [](auto launch, const Options& options) {
        const Operand &x = launch->input(0), &weight = launch->input(1);
        helpers::convolve(launch,
                          {launch->output(0), x, weight, optional_input(*launch, 2),
                           sliding_of(x.shape(), weight.shape(), options).windows, options.groups, options.tf32});
      });
  return kOp;
}

Sliding sliding_of(const Shape& x, const Pool2dOptions& options) {
  const Dims& window = *options.window;
  return {x, pair_of("window", window), options.strides.empty() ? window : options.strides, options.padding, {1, 1}};
}

void infer_pool(Inference& op, const Pool2dOptions& options, bool averages) {
  const ArrayInfo& x = op.input(0);
  check_is_images(x);
  const Sliding sliding = sliding_of(x.shape(), options);
  for (int i = 0; i < 2; ++i) {
    if (std::max(sliding.windows[i].padding, sliding.after[i]) >= sliding.windows[i].size)
      fail<ArgumentError>("'padding' must be less than 'window' {}, got {}", *options.window, options.padding);
    if (x.shape()[2 + i] == 0) fail<ShapeError>("'x' must have a height and a width above 0, got {}", x.shape());
  }
  if (averages) op.cast_input(0, float_valued(x.dtype));
  op.add_output(op.input(0).dtype, sliding.shape);
}

Op<Pool2dOptions> declare_pool(bool averages, const char* name, const char* doc) {
  using Options = Pool2dOptions;
  return kernel_op<Options>(
      {.name = name,
       .doc = doc,
       .inputs = {{"x"}},
       .outputs = {"result"},
       .options = {{"window", &Options::window, "The height and width of a window."},
                   {"strides", &Options::strides, "The distance between windows. By default their size."},
                   {"padding", &Options::padding, "How far a window may overhang: h,w or top,left,bottom,right."}},
       .infer = [averages](Inference& op, const Options& options) { infer_pool(op, options, averages); }},
      [averages](auto launch, const Options& options) {
        const Operand& x = launch->input(0);
        helpers::pool(launch, {launch->output(0), x, sliding_of(x.shape(), options).windows, averages});
      });
}

const auto& max_pool2d_op() {
  static const auto kOp = declare_pool(false, "max_pool2d", "The maximum of each window of an image. NaN propagates.");
  return kOp;
}

const auto& avg_pool2d_op() {
  static const auto kOp =
      declare_pool(true, "avg_pool2d", "The mean of each window of an image, in which padding does not count.");
  return kOp;
}

void infer_resize(Inference& op, const ResizeOptions& options) {
  const ArrayInfo& x = op.input(0);
  check_is_matrices("x", x.shape());
  const auto [height, width] = pair_of("size", *options.size, 0);
  for (const std::int64_t extent : {x.shape()[-2], x.shape()[-1]}) {
    if (extent < 1 || extent > kMaxSetting)
      fail<ShapeError>("'x' must have a height and a width from 1 to {}, got {}", kMaxSetting, x.shape());
  }
  const bool is_linear = options.method == ResizeMethod::linear;
  if (options.antialias && !is_linear) fail<ArgumentError>("'antialias' needs the 'method' linear, got nearest");
  if (is_linear) op.cast_input(0, float_valued(x.dtype));
  op.add_output(op.input(0).dtype, x.shape().with(-2, height).with(-1, width));
}

const auto& resize_op() {
  using Options = ResizeOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "resize",
       .doc = "Resamples the last two axes, with each pixel's centre at its middle.",
       .inputs = {{"x"}},
       .outputs = {"result"},
       .options = {{"size", &Options::size, "The new height and width."},
                   {"method", &Options::method, "Bilinear interpolation, or the pixel under each new one's centre."},
                   {"antialias", &Options::antialias, "Widen the linear filter when shrinking."}},
       .infer = infer_resize},
      [](auto launch, const Options& options) {
        helpers::resize(launch, {launch->output(0), launch->input(0), options.method, options.antialias});
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::image_ops() { return {conv2d_op(), max_pool2d_op(), avg_pool2d_op(), resize_op()}; }

NDArray conv2d(const NDArray& x, const NDArray& weight, const std::optional<NDArray>& bias,
               const Conv2dOptions& options, const Call& call) {
  return only(conv2d_op()({x, weight, bias}, options, call));
}
NDArray max_pool2d(const NDArray& x, const Pool2dOptions& options, const Call& call) {
  return only(max_pool2d_op()({x}, options, call));
}
NDArray avg_pool2d(const NDArray& x, const Pool2dOptions& options, const Call& call) {
  return only(avg_pool2d_op()({x}, options, call));
}
NDArray resize(const NDArray& x, const ResizeOptions& options, const Call& call) {
  return only(resize_op()({x}, options, call));
}

}  // namespace ndops
