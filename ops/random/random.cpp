// Declares the random ops: their options, their checks and their typed calls.
#include <cmath>
#include <ndops/ops/random.hpp>
#include <ndops/ops/sort.hpp>

#include "ops/declare/declare.hpp"
#include "ops/declare/numbers.hpp"
#include "ops/element/storage_switch.hpp"
#include "ops/random/helpers.hpp"
#include "src/array/convert.hpp"

namespace ndops {

using namespace detail;

namespace {

void check_dtype(DType dtype, DTypeSet allowed) {
  if (!allowed.contains(dtype)) fail<DTypeError>("'dtype' must be one of {}, got {}", to_string(allowed), dtype);
}

/// The bounds are rounded to the dtype first.
Draw draw_for(const RandomUniformOptions& options) {
  check_dtype(options.dtype, DTypeSet::floats());
  const auto rounded = [&](Scalar bound) {
    return switch_floating(options.dtype,
                           [&]<class T>(T) { return convert<double>(convert<T>(number_as<double>(bound))); });
  };
  const double low = rounded(options.low), high = rounded(options.high);
  if (!(low < high) || !std::isfinite(high - low)) {
    fail<ArgumentError>("'high' must be a finite distance above 'low' {} in {}, got {}", low, options.dtype, high);
  }
  return {Draw::Kind::uniform, 0, nullptr, {}, low, high, 0, 0};
}

Draw draw_for(const RandomIntegersOptions& options) {
  check_dtype(options.dtype, DTypeSet::integers());
  const Scalar low = options.low, high = *options.high;
  const auto refuse = [&] {
    fail<ArgumentError>("'low' and 'high' must be integers that enclose some of {}, and no others, got {} and {}",
                        options.dtype, to_string(low), to_string(high));
  };
  if (!is_integer(low.dtype()) || !is_integer(high.dtype())) refuse();
  const __int128 span = number_as<__int128>(high) - number_as<__int128>(low), last = number_as<__int128>(high) - 1;
  const Scalar highest = integer_scalar(last);
  if (span <= 0 || span > UINT64_MAX || !low.fits(options.dtype) || !highest.fits(options.dtype)) refuse();
  return {Draw::Kind::integers, 0, nullptr, {}, 0, 0, number_as<std::uint64_t>(low), static_cast<std::uint64_t>(span)};
}

Draw draw_for(const RandomNormalOptions& options) {
  check_dtype(options.dtype, DTypeSet::floats());
  const auto stdev = number_as<double>(options.stdev);
  if (!(stdev >= 0)) fail<ArgumentError>("'stdev' must be 0 or more, got {}", stdev);
  return {Draw::Kind::normal, 0, nullptr, {}, number_as<double>(options.mean), stdev, 0, 0};
}

template <class Options>
void infer_random(Inference& op, const Options& options) {
  if (!is_integer((*options.seed).dtype()))
    fail<ArgumentError>("'seed' must be an integer, got {}", to_string(*options.seed));
  if (op.has_input(0) && op.input(0).rank() != 0)
    fail<ShapeError>("'counter' must have rank 0, got {}", op.input(0).shape());
  draw_for(options);
  op.add_output(options.dtype, *options.shape);
}

template <class Options>
Op<Options> random_op(const char* name, const char* doc, const Option<Options>& first, const Option<Options>& second) {
  return kernel_op<Options>({.name = name,
                             .doc = doc,
                             .inputs = {{"counter", DTypeSet::integers(), InputCount::optional}},
                             .outputs = {"result"},
                             .options = {{"shape", &Options::shape, "The result's shape."},
                                         {"seed", &Options::seed, "Any integer of up to 64 bits."},
                                         first,
                                         second,
                                         {"dtype", &Options::dtype, "The result's dtype."}},
                             .infer = infer_random<Options>},
                            [](auto launch, const Options& options) {
                              Draw draw = draw_for(options);
                              draw.seed = number_as<std::uint64_t>(*options.seed);
                              if (launch->has_input(0)) {
                                draw.counter = launch->input(0).data;
                                draw.counter_dtype = launch->input(0).dtype;
                              }
                              helpers::draw(launch, launch->output(0), draw);
                            });
}

template <class Options>
Op<Options> bounded_op(const char* name, const char* doc) {
  return random_op<Options>(name, doc, {"low", &Options::low, "The least result."},
                            {"high", &Options::high, "Above every result."});
}

const auto& uniform_op() {
  static const auto kOp =
      bounded_op<RandomUniformOptions>("random_uniform", "Uniform floats, the same on the CPU and the GPU.");
  return kOp;
}

const auto& integers_op() {
  static const auto kOp =
      bounded_op<RandomIntegersOptions>("random_integers", "Uniform integers, the same on the CPU and the GPU.");
  return kOp;
}

const auto& normal_op() {
  using Options = RandomNormalOptions;
  static const auto kOp =
      random_op<Options>("random_normal", "Normally distributed floats.", {"mean", &Options::mean, "Their mean."},
                         {"stdev", &Options::stdev, "Their standard deviation."});
  return kOp;
}

Arrays compose_permutation(std::span<const NDArray> in, const RandomPermutationOptions& options,
                           const Context& context) {
  if (*options.count < 0) fail<ArgumentError>("'count' must be 0 or more, got {}", *options.count);
  const RandomIntegersOptions keys{
      .shape = {*options.count}, .seed = options.seed, .high = UINT64_MAX, .dtype = DType::uint64};
  return {argsort(only(integers_op()(in, keys, {.context = context})), {}, {.context = context})};
}

const auto& permutation_op() {
  using Options = RandomPermutationOptions;
  static const Op<Options> kOp(
      {.name = "random_permutation",
       .doc = "The numbers from 0 to count - 1 in a random order, the same on the CPU and the GPU.",
       .inputs = {{"counter", DTypeSet::integers(), InputCount::optional}},
       .outputs = {"result"},
       .options = {{"count", &Options::count, "How many numbers there are."},
                   {"seed", &Options::seed, "Any integer of up to 64 bits."}},
       .compose = compose_permutation});
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::random_ops() { return {uniform_op(), integers_op(), normal_op(), permutation_op()}; }

NDArray random_uniform(const RandomUniformOptions& options, const Call& call) {
  return only(uniform_op()({}, options, call));
}
NDArray random_uniform(Argument counter, const RandomUniformOptions& options, const Call& call) {
  return only(uniform_op()({counter}, options, call));
}
NDArray random_integers(const RandomIntegersOptions& options, const Call& call) {
  return only(integers_op()({}, options, call));
}
NDArray random_integers(Argument counter, const RandomIntegersOptions& options, const Call& call) {
  return only(integers_op()({counter}, options, call));
}
NDArray random_normal(const RandomNormalOptions& options, const Call& call) {
  return only(normal_op()({}, options, call));
}
NDArray random_normal(Argument counter, const RandomNormalOptions& options, const Call& call) {
  return only(normal_op()({counter}, options, call));
}
NDArray random_permutation(const RandomPermutationOptions& options, const Call& call) {
  return only(permutation_op()({}, options, call));
}
NDArray random_permutation(Argument counter, const RandomPermutationOptions& options, const Call& call) {
  return only(permutation_op()({counter}, options, call));
}

}  // namespace ndops
