// Declares the scans: their options, their checks and their typed calls.
#include <ndops/ops/scan.hpp>

#include "ops/declare/declare.hpp"
#include "ops/declare/numbers.hpp"
#include "ops/engine/staging.hpp"
#include "ops/scan/helpers.hpp"
#include "shape/broadcast.hpp"

namespace ndops {

using namespace detail;

namespace {

/// Whichever of the scans' options this struct has.
template <class Options>
std::vector<Option<Options>> scan_options() {
  std::vector<Option<Options>> options{{"axis", &Options::axis, "The axis to run along."}};
  if constexpr (requires { &Options::exclusive; }) {
    options.emplace_back("exclusive", &Options::exclusive, "Leave each element out of its own result.");
  }
  options.emplace_back("reverse", &Options::reverse, "Run from the end of the axis to its start.");
  if constexpr (requires { &Options::dtype; }) {
    options.emplace_back("dtype", &Options::dtype, "By default bool and signed widen to int64, unsigned to uint64.");
  }
  return options;
}

template <class Options>
Op<Options> scan_op(ScanKind kind, Declaration<Options> declaration) {
  declaration.outputs = {"result"};
  declaration.options = scan_options<Options>();
  declaration.in_place = InPlace::any_input;
  return kernel_op(std::move(declaration), [kind](auto launch, const Options& options) {
    bool exclusive = false;
    if constexpr (requires { options.exclusive; }) exclusive = options.exclusive;
    const Operand& values = launch->input(0);
    const auto scan_into = [&](const Operand& out) {
      helpers::scan(launch, {kind, resolve_axis(options.axis, values.rank()), exclusive, options.reverse, out, values,
                             launch->input(kind == ScanKind::sum_product ? 1 : 0)});
    };
    const Operand& out = launch->output(0);
    if (kind != ScanKind::sum_product || out.dtype == values.dtype) return scan_into(out);
    const Staged wide(launch, out, ArrayInfo{values.dtype, dense_like(out.layout)});
    scan_into(wide.operand());
    wide.store();
  });
}

void infer_accumulation(Inference& op, const CumsumOptions& options) {
  const ArrayInfo& x = op.input(0);
  resolve_axis(options.axis, x.rank());
  const DType dtype = options.dtype.value_or(accumulated_dtype(x.dtype));
  const bool widens_as_it_loads = !is_floating(x.dtype) && is_integer(dtype) && size_of(dtype) == 8;
  if (!widens_as_it_loads) op.cast_input(0, dtype);
  op.add_output(dtype, x.shape());
}

void infer_extreme(Inference& op, const CummaxOptions& options) {
  resolve_axis(options.axis, op.input(0).rank());
  op.add_output(op.input(0).dtype, op.input(0).shape());
}

void infer_sum_product(Inference& op, const CumsumprodOptions& options) {
  const ArrayInfo& values = op.input(0);
  const ArrayInfo& weights = op.input(1);
  resolve_axis(options.axis, values.rank());
  if (!broadcasts_to(weights.shape(), values.shape())) {
    fail<ShapeError>("'weights' must broadcast to 'values' {}, got {}", values.shape(), weights.shape());
  }
  const DType dtype = promote(values.dtype, weights.dtype), result = op.is_number(1) ? values.dtype : dtype;
  op.cast_input(0, dtype);
  op.cast_input(1, dtype);
  op.add_output(result, values.shape());
}

/// The recurrence compounds the error in a weight. bfloat16 would round 0.999 to 1, and then nothing would decay.
DType sum_product_number_dtype(Arguments given, int position) {
  const NDArray* other = given.array(1 - position);
  if (other == nullptr || !is_floating(other->dtype())) return DType::float64;
  const bool would_round = position == 1 && given.number(1)->visit([&](auto weight) {
    return rounded_to(other->dtype(), weight) != static_cast<double>(weight);
  });
  return would_round ? promote(other->dtype(), DType::float32) : other->dtype();
}

const auto& cumsum_op() {
  static const auto kOp = scan_op<CumsumOptions>(
      ScanKind::sum, {.name = "cumsum", .doc = "Running sums.", .inputs = {{"x"}}, .infer = infer_accumulation});
  return kOp;
}

const auto& cumprod_op() {
  static const auto kOp = scan_op<CumprodOptions>(
      ScanKind::product,
      {.name = "cumprod", .doc = "Running products.", .inputs = {{"x"}}, .infer = infer_accumulation});
  return kOp;
}

const auto& cummin_op() {
  static const auto kOp = scan_op<CumminOptions>(
      ScanKind::minimum,
      {.name = "cummin", .doc = "Running minima. NaN propagates.", .inputs = {{"x"}}, .infer = infer_extreme});
  return kOp;
}

const auto& cummax_op() {
  static const auto kOp = scan_op<CummaxOptions>(
      ScanKind::maximum,
      {.name = "cummax", .doc = "Running maxima. NaN propagates.", .inputs = {{"x"}}, .infer = infer_extreme});
  return kOp;
}

const auto& cumsumprod_op() {
  static const auto kOp = scan_op<CumsumprodOptions>(
      ScanKind::sum_product,
      {.name = "cumsumprod",
       .doc = "z[0] = values[0], z[i] = values[i] + weights[i] * z[i - 1]. The weights broadcast.",
       .inputs = {{"values", DTypeSet::floats()}, {"weights", DTypeSet::floats()}},
       .infer = infer_sum_product,
       .number_dtype = sum_product_number_dtype});
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::scan_ops() { return {cumsum_op(), cumprod_op(), cummin_op(), cummax_op(), cumsumprod_op()}; }

NDArray cumsum(const NDArray& x, const CumsumOptions& options, const Call& call) {
  return only(cumsum_op()({x}, options, call));
}
NDArray cumprod(const NDArray& x, const CumprodOptions& options, const Call& call) {
  return only(cumprod_op()({x}, options, call));
}
NDArray cummin(const NDArray& x, const CumminOptions& options, const Call& call) {
  return only(cummin_op()({x}, options, call));
}
NDArray cummax(const NDArray& x, const CummaxOptions& options, const Call& call) {
  return only(cummax_op()({x}, options, call));
}
NDArray cumsumprod(const NDArray& values, Argument weights, const CumsumprodOptions& options, const Call& call) {
  return only(cumsumprod_op()({values, weights}, options, call));
}

}  // namespace ndops
