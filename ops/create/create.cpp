// Declares the ops that make arrays: their options, their checks and their typed calls.
#include <ndops/ops/create.hpp>

#include "ops/create/helpers.hpp"
#include "ops/declare/declare.hpp"
#include "ops/declare/numbers.hpp"
#include "ops/diagonal/helpers.hpp"
#include "ops/engine/parts.hpp"

namespace ndops {

using namespace detail;

namespace {

template <class Options>
Option<Options> shape_option() {
  return {"shape", &Options::shape, "The result's shape."};
}

template <class Options>
Option<Options> dtype_option(const char* doc = "The result's dtype.") {
  return {"dtype", &Options::dtype, doc};
}

void fill_with(auto launch, Scalar value) {
  helpers::fill_bits(launch, launch->output(0), helpers::bits_of(value, launch->output(0).dtype));
}

void fill_with(auto launch, const Steps& steps) {
  const Operand& out = launch->output(0);
  if (!is_complex(out.dtype)) return helpers::write_steps(launch, out, steps);
  helpers::write_steps(launch, part_of_complex(out, 0), steps);
  helpers::fill_bits(launch, part_of_complex(out, 1), 0);
}

Op<ZerosOptions> constant_op(int value, const char* name, const char* doc) {
  return kernel_op<ZerosOptions>(
      {.name = name,
       .doc = doc,
       .outputs = {"result"},
       .options = {shape_option<ZerosOptions>(), dtype_option<ZerosOptions>()},
       .infer = [](Inference& op, const ZerosOptions& options) { op.add_output(options.dtype, *options.shape); },
       .more_output_dtypes = DTypeSet::complexes()},
      [value](auto launch, const ZerosOptions&) { fill_with(launch, value); });
}

const auto& zeros_op() {
  static const auto kOp = constant_op(0, "zeros", "An array of zeros.");
  return kOp;
}

const auto& ones_op() {
  static const auto kOp = constant_op(1, "ones", "An array of ones.");
  return kOp;
}

void infer_full(Inference& op, const FullOptions& options) {
  const DType dtype = options.dtype.value_or(dtype_for(*options.value));
  check_fits("value", *options.value, dtype);
  op.add_output(dtype, *options.shape);
}

const auto& full_op() {
  static const auto kOp = kernel_op<FullOptions>(
      {.name = "full",
       .doc = "An array of one value.",
       .outputs = {"result"},
       .options = {shape_option<FullOptions>(),
                   {"value", &FullOptions::value, "Converted as by cast, but an integer must fit."},
                   dtype_option<FullOptions>("By default bool, int64 or float64, as the value is.")},
       .infer = infer_full,
       .more_output_dtypes = DTypeSet::complexes()},
      [](auto launch, const FullOptions& options) { fill_with(launch, *options.value); });
  return kOp;
}

bool all_integers(const ArangeOptions& options) {
  return std::ranges::none_of(std::array{options.start, *options.stop, options.step}, is_floating, &Scalar::dtype);
}

void check_ends_fit(Scalar first, Scalar last, DType dtype) {
  const auto fits = [&](Scalar end) {
    return detail::truncates_into(is_floating(end.dtype()) ? Scalar(std::floor(number_as<double>(end))) : end, dtype);
  };
  if (is_integer(dtype) && !(fits(first) && fits(last))) {
    fail<ArgumentError>("the numbers must fit {}, got {} to {}", dtype, to_string(first), to_string(last));
  }
}

Steps steps_of(const ArangeOptions& options) {
  Steps steps{.floats = {.first = number_as<double>(options.start), .step = number_as<double>(options.step)}};
  if (all_integers(options)) {
    steps.is_exact = true;
    steps.integers = {number_as<std::uint64_t>(options.start), number_as<std::uint64_t>(options.step)};
  }
  return steps;
}

/// How many numbers come before the stop. It is infinite or NaN if there is no telling.
double count_before_stop(const ArangeOptions& options) {
  if (all_integers(options)) {
    const auto step = number_as<__int128>(options.step);
    const __int128 span = number_as<__int128>(*options.stop) - number_as<__int128>(options.start);
    const __int128 count = (span + step + (step > 0 ? -1 : 1)) / step;
    return std::max(static_cast<double>(count), 0.0);
  }
  const FloatSteps steps = steps_of(options).floats;
  const auto stop = number_as<double>(*options.stop);
  const double span = stop - steps.first;
  const double quotient = std::isinf(span) ? (stop / 2 - steps.first / 2) / steps.step * 2 : span / steps.step;
  if (!(quotient < 0x1p53)) return quotient;
  // A rounded quotient may count numbers that reach the stop, and one that underflows misses the start.
  std::int64_t low = 0, high = static_cast<std::int64_t>(std::max(std::ceil(quotient), 1.0));
  while (low < high) {
    const std::int64_t middle = (low + high) / 2;
    if (steps.step > 0 ? steps.at(middle) < stop : steps.at(middle) > stop) low = middle + 1;
    else high = middle;
  }
  return static_cast<double>(low);
}

void infer_arange(Inference& op, const ArangeOptions& options) {
  const DType dtype = options.dtype.value_or(all_integers(options) ? DType::int64 : DType::float64);
  if (number_as<double>(options.step) == 0) fail<ArgumentError>("'step' must not be 0");
  const double wanted = count_before_stop(options);
  if (!(wanted < 0x1p53)) {
    fail<ShapeError>("the result's size overflows: from {} to {} by {}", to_string(options.start),
                     to_string(*options.stop), to_string(options.step));
  }
  const auto count = static_cast<std::int64_t>(wanted);
  if (count > 0) {
    const Scalar last =
        all_integers(options)
            ? integer_scalar(number_as<__int128>(options.start) + (count - 1) * number_as<__int128>(options.step))
            : Scalar(steps_of(options).floats.at(count - 1));
    check_ends_fit(options.start, last, dtype);
  }
  op.add_output(dtype, {count});
}

const auto& arange_op() {
  static const auto kOp = kernel_op<ArangeOptions>(
      {.name = "arange",
       .synonyms = {"range"},
       .doc = "Evenly spaced numbers, up to but without the stop.",
       .outputs = {"result"},
       .options = {{"start", &ArangeOptions::start, "The first."},
                   {"stop", &ArangeOptions::stop, "The bound."},
                   {"step", &ArangeOptions::step, "The distance between them."},
                   dtype_option<ArangeOptions>("By default int64 if all three are integers, else float64.")},
       .infer = infer_arange,
       .more_output_dtypes = DTypeSet::complexes()},
      [](auto launch, const ArangeOptions& options) { fill_with(launch, steps_of(options)); });
  return kOp;
}

void check_count(const char* name, std::int64_t count) {
  if (count < 0) fail<ArgumentError>("'{}' must be 0 or more, got {}", name, count);
}

void infer_linspace(Inference& op, const LinspaceOptions& options) {
  check_count("count", *options.count);
  if (*options.count > 0)
    check_ends_fit(*options.start, *options.count > 1 ? *options.stop : *options.start, options.dtype);
  op.add_output(options.dtype, {*options.count});
}

FloatSteps steps_between(double start, double stop, std::int64_t gaps) {
  FloatSteps steps{.first = start, .last = stop, .gaps = gaps};
  if (start == stop || (std::isinf(start) && std::isfinite(stop))) return steps;
  if (std::isinf(stop - start)) steps.scale = 2;
  const double span = stop / steps.scale - start / steps.scale;
  steps.step = span / static_cast<double>(gaps);
  if (std::isfinite(span)) steps.remainder = std::fma(-steps.step, static_cast<double>(gaps), span);
  return steps;
}

Steps steps_of(const LinspaceOptions& options) {
  const std::int64_t gaps = std::max<std::int64_t>(*options.count - 1, 1);
  const Scalar start = *options.start, stop = *options.count > 1 ? *options.stop : start;
  Steps steps{.floats = steps_between(number_as<double>(start), number_as<double>(stop), gaps)};
  const auto is_whole = [](Scalar end) { return number_as<double>(end) == std::floor(number_as<double>(end)); };
  if (is_integer(options.dtype) && is_whole(start) && is_whole(stop)) {
    const auto first = number_as<__int128>(start), span = number_as<__int128>(stop) - first;
    const __int128 remainder = (span % gaps + gaps) % gaps;
    steps.is_exact = true;
    steps.integers = {static_cast<std::uint64_t>(first), static_cast<std::uint64_t>((span - remainder) / gaps),
                      static_cast<std::uint64_t>(remainder), static_cast<std::uint64_t>(gaps)};
  }
  return steps;
}

const auto& linspace_op() {
  static const auto kOp = kernel_op<LinspaceOptions>(
      {.name = "linspace",
       .synonyms = {"lin_space"},
       .doc = "Evenly spaced numbers, with both ends. For an integer dtype they are rounded down.",
       .outputs = {"result"},
       .options = {{"start", &LinspaceOptions::start, "The first."},
                   {"stop", &LinspaceOptions::stop, "The last."},
                   {"count", &LinspaceOptions::count, "How many."},
                   dtype_option<LinspaceOptions>()},
       .infer = infer_linspace,
       .more_output_dtypes = DTypeSet::complexes()},
      [](auto launch, const LinspaceOptions& options) { fill_with(launch, steps_of(options)); });
  return kOp;
}

void infer_eye(Inference& op, const EyeOptions& options) {
  check_count("rows", *options.rows);
  check_count("columns", options.columns.value_or(0));
  op.add_output(options.dtype, {*options.rows, options.columns.value_or(*options.rows)});
}

const auto& eye_op() {
  static const auto kOp = kernel_op<EyeOptions>(
      {.name = "eye",
       .doc = "A matrix with ones on a diagonal, and zeros elsewhere.",
       .outputs = {"result"},
       .options = {{"rows", &EyeOptions::rows, "How many."},
                   {"columns", &EyeOptions::columns, "By default as many."},
                   {"offset", &EyeOptions::offset, "Which diagonal: positive is above the main one."},
                   dtype_option<EyeOptions>()},
       .infer = infer_eye,
       .more_output_dtypes = DTypeSet::complexes()},
      [](auto launch, const EyeOptions& options) {
        fill_with(launch, 0);
        helpers::fill_bits(launch, helpers::diagonal_view(launch->output(0), options.offset),
                           helpers::bits_of(1, options.dtype));
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::create_ops() {
  return {zeros_op(), ones_op(), full_op(), arange_op(), linspace_op(), eye_op()};
}

NDArray zeros(const ZerosOptions& options, const Call& call) { return only(zeros_op()({}, options, call)); }
NDArray ones(const OnesOptions& options, const Call& call) { return only(ones_op()({}, options, call)); }
NDArray full(const FullOptions& options, const Call& call) { return only(full_op()({}, options, call)); }
NDArray arange(const ArangeOptions& options, const Call& call) { return only(arange_op()({}, options, call)); }
NDArray linspace(const LinspaceOptions& options, const Call& call) { return only(linspace_op()({}, options, call)); }
NDArray eye(const EyeOptions& options, const Call& call) { return only(eye_op()({}, options, call)); }

}  // namespace ndops
