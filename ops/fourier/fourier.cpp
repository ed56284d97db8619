// Declares the Fourier transforms: their options, their checks and their typed calls.
#include <cmath>
#include <ndops/ops/fourier.hpp>

#include "ops/declare/declare.hpp"
#include "ops/fourier/helpers.hpp"
#include "src/array/making.hpp"

namespace ndops {

using namespace detail;

namespace {

enum class Kind : std::uint8_t { forward, inverse, from_reals, to_reals };

std::int64_t real_length(std::int64_t extent, const FftOptions& /*options*/) { return extent; }

std::int64_t real_length(std::int64_t frequencies, const IrfftOptions& options) {
  if (!options.length && frequencies == 1)
    fail<ArgumentError>("'length' is required where there is only one frequency");
  const std::int64_t length = options.length.value_or(2 * (frequencies - 1));
  if (length < 1) fail<ArgumentError>("'length' must be 1 or more, got {}", length);
  return length;
}

template <class Options>
void infer_transform(Kind kind, Inference& op, const Options& options) {
  Shape shape = op.input(0).shape();
  const Dims axes = options.axes.resolve(shape.size());
  for (const std::int64_t axis : axes) {
    if (shape[axis] == 0) fail<ShapeError>("'x' must have elements along axis {}, got {}", axis, shape);
  }
  if (kind == Kind::from_reals || kind == Kind::to_reals) {
    if (axes.empty()) fail<ArgumentError>("'axes' must name an axis of 'x' {}, got none", shape);
    const std::int64_t length = real_length(shape[axes.back()], options);
    shape[axes.back()] = kind == Kind::to_reals ? length : length / 2 + 1;
  }
  const DType dtype = complex_of(op.input(0).dtype);
  op.cast_input(0, kind == Kind::from_reals ? part_dtype(dtype) : dtype);
  op.add_output(kind == Kind::to_reals ? part_dtype(dtype) : dtype, shape);
}

template <class Backend, class Options>
void run_transform(Kind kind, Backend launch, const Options& options) {
  const Operand &out = launch->output(0), &x = launch->input(0);
  const Dims axes = options.axes.resolve(x.rank());
  const bool is_forward = kind == Kind::forward || kind == Kind::from_reals;
  double count = 1;
  for (const std::int64_t axis : axes) count *= static_cast<double>((is_forward ? x : out).shape()[axis]);
  const double divisor = options.norm == FftNorm::ortho                     ? std::sqrt(count)
                         : (options.norm == FftNorm::forward) == is_forward ? count
                                                                            : 1;
  helpers::transform(launch, {out, x, axes, is_forward, 1 / divisor});
}

template <class Options>
Op<Options> transform_op(Kind kind, const char* name, const char* doc) {
  Declaration<Options> declaration{
      .name = name,
      .doc = doc,
      .inputs = {{"x", kind == Kind::from_reals ? DTypeSet::reals() : kRealOrComplex}},
      .outputs = {"result"},
      .options = {{"axes", &Options::axes, "The axes to transform."}},
      .infer = [kind](Inference& op, const Options& options) { infer_transform(kind, op, options); },
      .more_output_dtypes = DTypeSet::complexes()};
  if constexpr (std::same_as<Options, IrfftOptions>) {
    declaration.options.emplace_back(
        "length", &Options::length,
        "The result's extent along the last of the axes. By default 2 * (m - 1), where the input's is m.");
  }
  declaration.options.emplace_back(
      "norm", &Options::norm,
      "Which direction divides by the number of elements. ortho divides both by its square root.");
  return kernel_op(std::move(declaration),
                   [kind](auto launch, const Options& options) { run_transform(kind, launch, options); });
}

const auto& fft_op() {
  static const auto kOp =
      transform_op<FftOptions>(Kind::forward, "fft", "The discrete Fourier transform of real or complex numbers.");
  return kOp;
}

const auto& ifft_op() {
  static const auto kOp = transform_op<FftOptions>(Kind::inverse, "ifft", "The inverse of fft.");
  return kOp;
}

const auto& rfft_op() {
  static const auto kOp = transform_op<FftOptions>(
      Kind::from_reals, "rfft",
      "The discrete Fourier transform of real numbers, without the negative frequencies of the last of the axes.");
  return kOp;
}

const auto& irfft_op() {
  static const auto kOp = transform_op<IrfftOptions>(Kind::to_reals, "irfft", "The inverse of rfft.");
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::fourier_ops() { return {fft_op(), ifft_op(), rfft_op(), irfft_op()}; }

NDArray fft(const NDArray& x, const FftOptions& options, const Call& call) {
  return only(fft_op()({x}, options, call));
}
NDArray ifft(const NDArray& x, const FftOptions& options, const Call& call) {
  return only(ifft_op()({x}, options, call));
}
NDArray rfft(const NDArray& x, const FftOptions& options, const Call& call) {
  return only(rfft_op()({x}, options, call));
}
NDArray irfft(const NDArray& x, const IrfftOptions& options, const Call& call) {
  return only(irfft_op()({x}, options, call));
}

}  // namespace ndops
