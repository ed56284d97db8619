// Declares histogram and rolling: their options, their checks and their typed calls.
#include <ndops/ops/statistic.hpp>

#include "ops/declare/aggregates.hpp"
#include "ops/engine/staging.hpp"
#include "ops/group/helpers.hpp"
#include "ops/index/helpers.hpp"
#include "ops/statistic/helpers.hpp"

namespace ndops {

using namespace detail;

namespace {

/// As in NumPy, an empty range grows by a half on each side.
EvenBins bins_for(const HistogramOptions& options) {
  const std::int64_t count = *options.bins;
  const double growth = *options.low == *options.high ? 0.5 : 0, low = *options.low - growth,
               high = *options.high + growth;
  if (count < 1) fail<ArgumentError>("'bins' must be 1 or more, got {}", count);
  if (!(low < high) || !std::isfinite(high - low))
    fail<ArgumentError>("'high' must be a finite distance above 'low' {}, got {}", *options.low, *options.high);
  const double step = (high - low) / static_cast<double>(count), largest = std::max(std::fabs(low), std::fabs(high));
  if (step < largest - std::nextafter(largest, 0) || !std::isnormal(step))
    fail<ArgumentError>("'bins' must be few enough that their edges from {} to {} differ, got {}", low, high, count);
  return {count, low, high, step, 1 / step};
}

void infer_histogram(Inference& op, const HistogramOptions& options) {
  const Shape shape{bins_for(options).count};
  if (!op.has_input(1)) return op.add_output(DType::int64, shape);
  if (!broadcasts_to(op.input(1).shape(), op.input(0).shape()))
    fail<ShapeError>("'weights' must broadcast to 'x' {}, got {}", op.input(0).shape(), op.input(1).shape());
  op.cast_input(1, accumulated_dtype(op.input(1).dtype));
  op.add_output(op.input(1).dtype, shape);
}

/// What is left out goes to one more bin, which is dropped.
template <class Backend>
void run_histogram(Backend launch, const EvenBins& bins) {
  const Operand &x = launch->input(0), &out = launch->output(0);
  if constexpr (!std::same_as<Backend, Cpu>) {
    if (!launch->has_input(1) && helpers::count_in_bins(launch, out, x, bins)) return;
  }
  const bool is_narrow = size_of(x.dtype) == 1 && bins.count <= UINT16_MAX;
  const Operand numbers = launch->scratch(is_narrow ? DType::uint16 : index_dtype_for(bins.count), x.shape());
  const Operand totals = launch->scratch(out.dtype, {bins.count + 1});
  helpers::find_bins(launch, numbers, x, bins);
  helpers::fill_bits(launch, totals, 0);
  if (launch->has_input(1)) {
    const Operand& weights = launch->input(1);
    helpers::scatter_add(launch, totals, totals, 0, numbers, weights.view(broadcast_layout(weights.layout, x.shape())),
                         Negatives::are_refused);
  } else {
    helpers::bincount(launch, totals, numbers.layout, {launch, numbers, totals.size(), Negatives::are_refused});
  }
  helpers::copy(launch, out, totals.view(ShapeInfo(out.shape())));
}

const auto& histogram_op() {
  using Options = HistogramOptions;
  static const auto kOp =
      kernel_op<Options>({.name = "histogram",
                          .doc = "How many elements of x fall in each bin, or the sum of their weights. NaNs, and "
                                 "values outside, are left out.",
                          .inputs = {{"x"}, {"weights", DTypeSet::reals(), InputCount::optional}},
                          .outputs = {"counts"},
                          .options = {{"bins", &Options::bins, "How many bins there are, all of one width."},
                                      {"low", &Options::low, "Where the first bin starts."},
                                      {"high", &Options::high, "Where the last bin ends. It alone includes its end."}},
                          .infer = infer_histogram},
                         [](auto launch, const Options& options) { run_histogram(launch, bins_for(options)); });
  return kOp;
}

void infer_rolling(Inference& op, const RollingOptions& options) {
  const Shape& shape = op.input(0).shape();
  const int axis = resolve_axis(options.axis, shape.size());
  if (*options.window < 1 || *options.window > shape[axis]) {
    fail<ArgumentError>("'window' must be from 1 to {}, the extent of axis {} of 'x', got {}", shape[axis], axis,
                        *options.window);
  }
  op.add_output(infer_aggregate(op, options.reduction, Aggregate::mean),
                shape.with(axis, shape[axis] - *options.window + 1));
}

const auto& rolling_op() {
  using Options = RollingOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "rolling",
       .doc = "Reduces each full window along an axis, in a time that does not grow with the window.",
       .inputs = {{"x"}},
       .outputs = {"result"},
       .options = {{"window", &Options::window, "How many elements each result covers."},
                   {"axis", &Options::axis, "The axis to slide along."},
                   {"reduction", &Options::reduction, "Only sum, prod, min, max and mean serve here."},
                   skip_nan_option<Options>()},
       .infer = infer_rolling},
      [](auto launch, const Options& options) {
        const int axis = resolve_axis(options.axis, launch->input(0).rank());
        const auto around_axis = [&](const Operand& array) {
          const std::int64_t length = array.shape()[axis], inner = ShapeInfo(array.shape()).stride(axis);
          return array.view(ShapeInfo({array.size() / (length * inner), length, inner}));
        };
        const Staged out(launch, launch->output(0), in_c_order(launch->output(0)));
        helpers::rolling(launch, around_axis(out.operand()), around_axis(dense(launch, launch->input(0))),
                         {options.reduction, options.skip_nan});
        out.store();
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::statistic_ops() { return {histogram_op(), rolling_op()}; }

NDArray histogram(const NDArray& x, const HistogramOptions& options, const Call& call) {
  return only(histogram_op()({x}, options, call));
}
NDArray histogram(const NDArray& x, const NDArray& weights, const HistogramOptions& options, const Call& call) {
  return only(histogram_op()({x, weights}, options, call));
}
NDArray rolling(const NDArray& x, const RollingOptions& options, const Call& call) {
  return only(rolling_op()({x}, options, call));
}

}  // namespace ndops
