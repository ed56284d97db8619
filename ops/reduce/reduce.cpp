// Declares the reductions: their options, their checks and their typed calls.
#include <cmath>
#include <ndops/ops/reduce.hpp>

#include "ops/declare/declare.hpp"
#include "ops/element/exact.hpp"
#include "ops/elementwise/helpers.hpp"
#include "ops/engine/parts.hpp"
#include "ops/engine/staging.hpp"
#include "ops/reduce/helpers.hpp"
#include "src/fusion/program.hpp"

namespace ndops {

using namespace detail;

namespace {

/// The dtype in which the helper reads, and the result's.
struct DTypes {
  DType read, result;
};

DTypes dtypes_for(Moment /*kind*/, DType x, const auto& /*options*/) { return {float_valued(x), float_valued(x)}; }

DTypes dtypes_for(Total kind, DType x, const ReduceOptions& /*options*/) {
  switch (kind) {
    case Total::mean:
      return {size_of(x) < 8 || is_complex(x) ? x : DType::float64, float_valued(x)};  // narrow integers sum exactly
    case Total::norm2: return {float_valued(x), float_valued(x)};
    case Total::count: return {x, DType::int64};
    case Total::any:
    case Total::all: return {x, DType::boolean};
    default: return {x, x};
  }
}

DTypes dtypes_for(Total /*kind*/, DType x, const ReduceSumOptions& options) {
  const DType result = options.dtype.value_or(accumulated_dtype(x));
  if (is_complex(result) || is_complex(x)) return {result, result};
  if (is_floating(result)) return {is_floating(x) && size_of(x) == 2 && result == DType::float32 ? x : result, result};
  return {result == DType::boolean || is_floating(x) ? result : x, result};  // integers wrap alike at any width
}

/// A 64-bit sum of billions of 32-bit integers can wrap, so their high and their low 16 bits are averaged apart.
void average_by_halves(auto launch, const Reduction& job) {
  const auto average = [&](const Operand& out, DType dtype, int half) {
    const Operand halves = Operand{{dtype, {}}, job.in.data}.view(layout_of_parts(job.in.layout), half);
    helpers::reduce_total(launch, {out, halves, job.axes}, Total::mean);
  };
  double weight = 1 << 16;
  const Operand &out = job.out, low = launch->scratch(out.dtype, out.shape()), factor{{out.dtype, {}}, &weight, true};
  average(low, DType::uint16, 0);
  average(out, job.in.dtype == DType::int32 ? DType::int16 : DType::uint16, 1);
  helpers::apply(launch, elementwise::Multiply(), {out, {&out, &factor}, {out.dtype, out.dtype}, false});
  helpers::apply(launch, elementwise::Add(), {out, {&out, &low}, {out.dtype, out.dtype}, false});
}

void run(auto launch, const Reduction& job, Total kind, const auto& /*options*/) {
  const bool may_wrap =
      is_integer(job.in.dtype) && size_of(job.in.dtype) == 4 && job.in.size() / job.out.size() > UINT32_MAX;
  if (kind == Total::mean && may_wrap) return average_by_halves(launch, job);
  if (job.out.dtype == DType::boolean && kind == Total::product) return helpers::reduce_total(launch, job, Total::all);
  if (kind != Total::product || is_floating(job.in.dtype) || size_of(job.in.dtype) == 8) {
    return helpers::reduce_total(launch, job, kind);
  }
  const Operand wide = launch->scratch(DType::int64, job.in.shape());
  helpers::cast(launch, wide, job.in);
  helpers::reduce_total(launch, {job.out, wide, job.axes}, kind);
}

void run(auto launch, const Reduction& job, Moment kind, const auto& options) {
  if constexpr (requires { options.ddof; }) helpers::reduce_moment(launch, job, kind, options.ddof);
  else helpers::reduce_moment(launch, job, kind, 0);
}

/// None for the kinds that have no reducer which skips NaNs.
std::optional<Aggregate> skipping_form(Total kind) {
  switch (kind) {
    case Total::sum: return Aggregate::sum;
    case Total::mean: return Aggregate::mean;
    case Total::minimum: return Aggregate::min;
    case Total::maximum: return Aggregate::max;
    default: return std::nullopt;
  }
}
std::optional<Aggregate> skipping_form(Moment kind) {
  if (kind == Moment::logsumexp) return std::nullopt;
  return kind == Moment::stdev ? Aggregate::stdev : Aggregate::variance;
}

/// The other kinds run on a copy in which NaN has become `neutral`.
template <class Options>
void run_skipping(auto launch, const Reduction& job, auto kind, const Options& options, double neutral) {
  if (const std::optional<Aggregate> form = skipping_form(kind); form && is_floating(job.out.dtype)) {
    Aggregation how{*form, true};
    if constexpr (requires { options.ddof; }) how.correction = options.ddof;
    return helpers::reduce_numbers(launch, job, how);
  }
  const DType dtype = job.in.dtype, wanted = dtypes_for(kind, dtype, options).read;
  const Operand numbers = launch->scratch(dtype, job.in.shape());
  const std::uint64_t infinity = infinity_bits(dtype);
  helpers::replace(launch, numbers, job.in, {helpers::bits_of(neutral, dtype), infinity, infinity | sign_bit(dtype)});
  const Staged read(launch, numbers, wanted == dtype ? std::nullopt : std::optional(ArrayInfo{wanted, numbers.layout}));
  run(launch, Reduction(job.out, read.load(), job.axes), kind, options);
}

/// A complex sum is the sum of each part.
void run_on_parts(auto launch, const Operand& out, const Operand& x, auto kind, const auto& options) {
  const AxisSet axes(options.axes, x.rank());
  if (x.rank() < kMaxRank) return run(launch, Reduction(both_parts(out), both_parts(x), axes), kind, options);
  for (const int index : {0, 1})
    run(launch, Reduction(part_of_complex(out, index), part_of_complex(x, index), axes), kind, options);
}

/// Describes to `fuse` a reduction that is a sum or an extreme. Returns false for the others.
bool describe_fold(Total kind, DTypes dtypes, Operation& operation) {
  const bool is_count = kind == Total::count, is_logical = dtypes.result == DType::boolean;
  const DType read = is_count || is_logical ? DType::boolean : dtypes.read;
  if (kind == Total::norm2 || kind == Total::product) return false;
  operation.fold = kind == Total::minimum || kind == Total::all ? Fold::minimum
                   : kind == Total::maximum || is_logical       ? Fold::maximum
                   : kind == Total::mean                        ? Fold::mean
                                                                : Fold::sum;
  operation.dtypes = {read};
  operation.terms = is_floating(read)     ? promote(read, DType::float32)
                    : kind == Total::mean ? DType::float64
                                          : widest_dtype(read);
  return true;
}

/// `of_nothing` is the result for an empty TAD, if there is one.
template <class Options, class Kind>
Op<Options> reduction_op(Kind kind, const char* name, const char* doc, std::optional<double> of_nothing) {
  Declaration<Options> declaration{.name = name,
                                   .doc = doc,
                                   .inputs = {{"x"}},
                                   .outputs = {"result"},
                                   .options = {{"axes", &Options::axes, "The axes to reduce."},
                                               {"keep_dims", &Options::keep_dims, "Keep them, with extent 1."}}};
  if constexpr (requires { &Options::dtype; }) {
    declaration.options.emplace_back("dtype", &Options::dtype,
                                     "By default bool and signed widen to int64, unsigned to uint64.");
  }
  if constexpr (requires { &Options::ddof; }) {
    declaration.options.emplace_back("ddof", &Options::ddof, "The divisor is the number of elements less this.");
  }
  declaration.options.push_back(skip_nan_option<Options>());
  if constexpr (std::same_as<Kind, Total>) {
    if (kind == Total::sum || kind == Total::mean) declaration.inputs[0].dtypes = kRealOrComplex;
  }
  declaration.infer = [=](Inference& op, const Options& options) {
    const ArrayInfo& x = op.input(0);
    const AxisSet axes(options.axes, x.rank());
    if (!of_nothing) check_tads_have_elements(x, axes);
    const auto [read, result] = dtypes_for(kind, x.dtype, options);
    if (is_complex(x.dtype) && !is_complex(result))
      fail<DTypeError>("'dtype' must be complex for {}, got {}; or take real() first", x.dtype, result);
    if (is_complex(result) && options.skip_nan) fail<DTypeError>("'skip_nan' needs a real dtype, got {}", result);
    // NaNs must be met before a cast to integers hides them.
    if (!options.skip_nan || !is_floating(x.dtype) || is_floating(read)) op.cast_input(0, read);
    if constexpr (std::same_as<Kind, Total>) {
      if (kind != Total::minimum && kind != Total::maximum && kind != Total::product) op.accept_any_bool_byte(0);
    }
    op.add_output(result, reduced_shape(x.shape(), axes, options.keep_dims));
  };
  if constexpr (std::same_as<Kind, Total>) {
    declaration.fusible = [=](const Inference& op, const Options& options, Operation& operation) {
      operation.axes = {options.axes, op.input(0).rank()};
      return !options.skip_nan && describe_fold(kind, dtypes_for(kind, op.input(0).dtype, options), operation);
    };
  }
  return kernel_op(std::move(declaration), [=](auto launch, const Options& options) {
    const Operand &out = launch->output(0), &x = launch->input(0);
    if (x.size() == 0) helpers::fill_bits(launch, out, helpers::bits_of(of_nothing.value_or(0), out.dtype));
    else if (is_complex(x.dtype)) run_on_parts(launch, out, x, kind, options);
    else if (const Reduction job(out, x, {options.axes, x.rank()}); options.skip_nan && is_floating(x.dtype))
      run_skipping(launch, job, kind, options, of_nothing.value_or(0));
    else run(launch, job, kind, options);
  });
}

struct Ops {
  using Plain = ReduceOptions;
  using Typed = ReduceSumOptions;
  using Spread = ReduceVarianceOptions;
  Op<Typed> sum = reduction_op<Typed>(Total::sum, "reduce_sum", "The sum.", 0);
  Op<Typed> prod = reduction_op<Typed>(Total::product, "reduce_prod", "The product.", 1);
  Op<Plain> min = reduction_op<Plain>(Total::minimum, "reduce_min", "The minimum. NaN propagates.", {});
  Op<Plain> max = reduction_op<Plain>(Total::maximum, "reduce_max", "The maximum. NaN propagates.", {});
  Op<Plain> mean = reduction_op<Plain>(Total::mean, "reduce_mean", "The mean.", NAN);
  Op<Plain> norm2 = reduction_op<Plain>(Total::norm2, "reduce_norm2", "The root of the sum of squares.", 0);
  Op<Plain> all = reduction_op<Plain>(Total::all, "reduce_all", "Whether every element is nonzero.", 1);
  Op<Plain> any = reduction_op<Plain>(Total::any, "reduce_any", "Whether any element is nonzero.", 0);
  Op<Plain> count = reduction_op<Plain>(Total::count, "count_nonzero", "How many elements are nonzero.", 0);
  Op<Plain> logsumexp =
      reduction_op<Plain>(Moment::logsumexp, "reduce_logsumexp", "log(sum(exp(x))), without overflow.", -INFINITY);
  Op<Spread> variance = reduction_op<Spread>(Moment::variance, "reduce_variance", "The variance.", NAN);
  Op<Spread> stdev = reduction_op<Spread>(Moment::stdev, "reduce_stdev", "The standard deviation.", NAN);
};

const Ops& ops() {
  static const Ops kOps;
  return kOps;
}

}  // namespace

std::vector<AnyOp> detail::reduce_ops() {
  const Ops& o = ops();
  return {o.sum, o.prod, o.min, o.max, o.mean, o.norm2, o.all, o.any, o.count, o.logsumexp, o.variance, o.stdev};
}

NDArray reduce_sum(const NDArray& x, const ReduceSumOptions& options, const Call& call) {
  return only(ops().sum({x}, options, call));
}
NDArray reduce_prod(const NDArray& x, const ReduceProdOptions& options, const Call& call) {
  return only(ops().prod({x}, options, call));
}
NDArray reduce_min(const NDArray& x, const ReduceOptions& options, const Call& call) {
  return only(ops().min({x}, options, call));
}
NDArray reduce_max(const NDArray& x, const ReduceOptions& options, const Call& call) {
  return only(ops().max({x}, options, call));
}
NDArray reduce_mean(const NDArray& x, const ReduceOptions& options, const Call& call) {
  return only(ops().mean({x}, options, call));
}
NDArray reduce_norm2(const NDArray& x, const ReduceOptions& options, const Call& call) {
  return only(ops().norm2({x}, options, call));
}
NDArray reduce_all(const NDArray& x, const ReduceOptions& options, const Call& call) {
  return only(ops().all({x}, options, call));
}
NDArray reduce_any(const NDArray& x, const ReduceOptions& options, const Call& call) {
  return only(ops().any({x}, options, call));
}
NDArray reduce_logsumexp(const NDArray& x, const ReduceOptions& options, const Call& call) {
  return only(ops().logsumexp({x}, options, call));
}
NDArray count_nonzero(const NDArray& x, const ReduceOptions& options, const Call& call) {
  return only(ops().count({x}, options, call));
}
NDArray reduce_variance(const NDArray& x, const ReduceVarianceOptions& options, const Call& call) {
  return only(ops().variance({x}, options, call));
}
NDArray reduce_stdev(const NDArray& x, const ReduceStdevOptions& options, const Call& call) {
  return only(ops().stdev({x}, options, call));
}

}  // namespace ndops
