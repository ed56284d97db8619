// Declares the small ops that are made of other ops, or of one rewrite of bits.
#include <algorithm>
#include <ndops/ops/composed.hpp>
#include <ndops/ops/copy.hpp>
#include <ndops/ops/elementwise.hpp>
#include <ndops/ops/reduce.hpp>

#include "ops/declare/declare.hpp"
#include "ops/element/arithmetic.hpp"
#include "ops/engine/copy.hpp"

namespace ndops {

using namespace detail;

namespace {

template <class Backend>
void run_nan_to_num(Backend launch, const NanToNumOptions& options) {
  const Operand &out = launch->output(0), &x = launch->input(0);
  if (!is_floating(x.dtype)) return helpers::copy_or_cast(launch, out, x);
  const std::uint64_t highest = infinity_bits(x.dtype) - 1;
  const auto bits_or = [&](std::optional<double> value, std::uint64_t otherwise) {
    return value ? helpers::bits_of(*value, x.dtype) : otherwise;
  };
  helpers::replace(launch, out, x,
                   {bits_or(options.nan, 0), bits_or(options.posinf, highest),
                    bits_or(options.neginf, highest | sign_bit(x.dtype))});
}

const auto& nan_to_num_op() {
  using Options = NanToNumOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "nan_to_num",
       .doc = "x with its NaNs and infinities replaced.",
       .inputs = {{"x"}},
       .outputs = {"result"},
       .options = {{"nan", &Options::nan, "What NaN becomes."},
                   {"posinf", &Options::posinf, "What +inf becomes. By default the dtype's highest finite number."},
                   {"neginf", &Options::neginf, "What -inf becomes. By default its lowest."}},
       .in_place = InPlace::any_input,
       .infer = [](Inference& op, const Options&) { op.add_output(op.input(0).dtype, op.input(0).shape()); }},
      [](auto launch, const Options& options) { run_nan_to_num(launch, options); });
  return kOp;
}

NDArray closeness(std::span<const NDArray> in, const IscloseOptions& options, const Context& context) {
  if (!(options.rtol >= 0 && options.atol >= 0))
    fail<ArgumentError>("'rtol' and 'atol' must be 0 or more, got {} and {}", options.rtol, options.atol);
  const Call on{.context = context};
  const auto fits_float32 = [](const NDArray& x) { return is_floating(x.dtype()) && size_of(x.dtype()) <= 4; };
  const DType dtype = std::ranges::all_of(in, fits_float32) ? DType::float32 : DType::float64;
  const auto widened = [&](const NDArray& x) { return x.dtype() == dtype ? x : cast(x, {dtype}, on); };
  const NDArray a = widened(in[0]), b = widened(in[1]);
  const NDArray tolerance = add(multiply(abs(b, {}, on), options.rtol, {}, on), options.atol, {}, on);
  const NDArray is_near = less_equal(abs(subtract(a, b, {}, on), {}, on), tolerance, {}, on);
  NDArray is_close = where(isfinite(b, {}, on), is_near, equal(a, b, {}, on), {}, on);
  if (!options.equal_nan) return is_close;
  return logical_or(is_close, logical_and(isnan(a, {}, on), isnan(b, {}, on), {}, on), {}, on);
}

Op<IscloseOptions> closeness_op(const char* name, const char* doc, bool reduces) {
  using Options = IscloseOptions;
  return Op<Options>(
      {.name = name,
       .doc = doc,
       .inputs = {{"a"}, {"b"}},
       .outputs = {"result"},
       .options = {{"rtol", &Options::rtol, "The tolerance, as a share of the magnitude of b."},
                   {"atol", &Options::atol, "A tolerance to add to that."},
                   {"equal_nan", &Options::equal_nan, "Count two NaNs as close."}},
       .compose = [reduces](std::span<const NDArray> in, const Options& options, const Context& context) {
         const NDArray is_close = closeness(in, options, context);
         return Arrays{reduces ? reduce_all(is_close, {}, {.context = context}) : is_close};
       }});
}

const auto& isclose_op() {
  static const auto kOp = closeness_op(
      "isclose", "Whether a is within atol + rtol * |b| of b. An infinity is close only to itself.", false);
  return kOp;
}

const auto& allclose_op() {
  static const auto kOp = closeness_op("allclose", "Whether isclose holds everywhere.", true);
  return kOp;
}

Arrays compose_diff(std::span<const NDArray> in, const DiffOptions& options, const Context& context) {
  std::vector<Index> subscripts(resolve_axis(options.axis, in[0].rank()) + 1, all);
  const auto part = [&](const Range& range) {
    subscripts.back() = range;
    return in[0].slice(subscripts);
  };
  const auto difference = in[0].dtype() == DType::boolean ? not_equal : subtract;
  return {difference(part({.start = 1}), part({.stop = -1}), {}, {.context = context})};
}

const auto& diff_op() {
  static const Op<DiffOptions> kOp({.name = "diff",
                                    .doc = "Each element less the one before it. For bools, whether they differ.",
                                    .inputs = {{"x"}},
                                    .outputs = {"result"},
                                    .options = {{"axis", &DiffOptions::axis, "The axis to run along."}},
                                    .compose = compose_diff});
  return kOp;
}

Arrays compose_outer(std::span<const NDArray> in, NoOptions /*options*/, const Context& context) {
  return {multiply(in[0].reshape({in[0].size(), 1}, context), in[1].reshape({in[1].size()}, context), {},
                   {.context = context})};
}

const auto& outer_op() {
  static const Op<NoOptions> kOp({.name = "outer",
                                  .doc = "The product of each element of a with each of b.",
                                  .inputs = {{"a"}, {"b"}},
                                  .outputs = {"result"},
                                  .compose = compose_outer});
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::composed_ops() {
  return {nan_to_num_op(), isclose_op(), allclose_op(), diff_op(), outer_op()};
}

NDArray nan_to_num(const NDArray& x, const NanToNumOptions& options, const Call& call) {
  return only(nan_to_num_op()({x}, options, call));
}
NDArray isclose(Argument a, Argument b, const IscloseOptions& options, const Call& call) {
  return only(isclose_op()({a, b}, options, call));
}
NDArray allclose(Argument a, Argument b, const IscloseOptions& options, const Call& call) {
  return only(allclose_op()({a, b}, options, call));
}
NDArray diff(const NDArray& x, const DiffOptions& options, const Call& call) {
  return only(diff_op()({x}, options, call));
}
NDArray outer(const NDArray& a, const NDArray& b, NoOptions options, const Call& call) {
  return only(outer_op()({a, b}, options, call));
}

}  // namespace ndops
