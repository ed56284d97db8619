// Declares the ops that find runs of equal elements, and the one that makes them.
#include <ndops/ops/composed.hpp>
#include <ndops/ops/group.hpp>
#include <ndops/ops/index.hpp>
#include <ndops/ops/search.hpp>
#include <ndops/ops/sort.hpp>

#include "ops/declare/declare.hpp"
#include "ops/engine/staging.hpp"
#include "ops/group/helpers.hpp"
#include "ops/index/helpers.hpp"

namespace ndops {

using namespace detail;

namespace {

/// A step of `runs`: true where each run starts, and one place past the end.
const auto& marks_op() {
  static const auto kOp = kernel_op<NoOptions>(
      {.name = "run_marks",
       .doc = "Marks where the runs of a vector start and end.",
       .inputs = {{"x"}},
       .outputs = {"marks"},
       .infer = [](Inference& op, NoOptions) { op.add_output(DType::boolean, {op.input(0).size() + 1}); }},
      [](auto launch, NoOptions) { helpers::mark_runs(launch, launch->output(0), launch->input(0)); });
  return kOp;
}

Arrays find_runs(const NDArray& x, const Context& context) {
  check_is_vector("x", {x.dtype(), x.shape_info()});
  const Call call{.context = context};
  const NDArray offsets = nonzero(only(marks_op()({x}, {}, call)), {}, call).squeeze(1);
  return {take(x, offsets[Range{.stop = -1}], {}, call), offsets};
}

Arrays find_sorted_runs(const NDArray& x, const Context& context) {
  return find_runs(sort(x.reshape({x.size()}, context), {}, {.context = context}), context);
}

const auto& runs_op() {
  static const Op<NoOptions> kOp(
      {.name = "runs",
       .doc = "The first element of each run of equal neighbours, and the runs' offsets. NaNs are equal. Waits for the "
              "GPU to count them.",
       .inputs = {{"x"}},
       .outputs = {"values", "offsets"},
       .compose = [](std::span<const NDArray> in, NoOptions,
                     const Context& context) { return find_runs(in[0], context); },
       .waits = true});
  return kOp;
}

const auto& unique_values_op() {
  static const Op<NoOptions> kOp(
      {.name = "unique_values",
       .doc = "The values that unique gives, alone. Waits for the GPU to count them.",
       .inputs = {{"x"}},
       .outputs = {"values"},
       .compose = [](std::span<const NDArray> in, NoOptions,
                     const Context& context) { return Arrays{find_sorted_runs(in[0], context)[0]}; },
       .waits = true});
  return kOp;
}

Arrays compose_unique_counts(std::span<const NDArray> in, NoOptions /*options*/, const Context& context) {
  const Arrays found = find_sorted_runs(in[0], context);
  return {found[0], diff(found[1], {}, {.context = context})};
}

const auto& unique_counts_op() {
  static const Op<NoOptions> kOp(
      {.name = "unique_counts",
       .doc = "The values and the counts that unique gives, alone. Waits for the GPU to count them.",
       .inputs = {{"x"}},
       .outputs = {"values", "counts"},
       .compose = compose_unique_counts,
       .waits = true});
  return kOp;
}

void infer_repeat(Inference& op, const RepeatOptions& options) {
  const ArrayInfo &x = op.input(0), &counts = op.input(1);
  const int axis = resolve_axis(options.axis, x.rank());
  if (!broadcasts_to(counts.shape(), {x.shape()[axis]})) {
    fail<ShapeError>("'counts' must broadcast to [{}], the extent of axis {} of 'x', got {}", x.shape()[axis], axis,
                     counts.shape());
  }
  if (!options.length) return op.add_unsized_output(x.dtype);
  if (*options.length < 0) fail<ArgumentError>("'length' must be 0 or more, got {}", *options.length);
  // An empty result would run no helper, and so let any counts pass.
  if (*options.length == 0 && x.size() > 0) op.always_run();
  op.add_output(x.dtype, x.shape().with(axis, *options.length));
}

template <class Backend>
void run_repeat(Backend launch, const RepeatOptions& options) {
  const Operand &x = launch->input(0), &counts = launch->input(1);
  const int axis = resolve_axis(options.axis, x.rank());
  const std::int64_t extent = x.shape()[axis];
  const RaggedRows rows =
      helpers::rows_from_counts(launch, counts.view(broadcast_layout(counts.layout, {extent})), options.length);
  const Operand& out =
      options.length ? launch->output(0) : launch->resolve_output(0, x.shape().with(axis, rows.length));
  if (out.size() == 0) return;
  if (x.rank() == 1 && out.layout.is_dense()) return helpers::spread_rows(launch, out, rows, &x);
  const Operand sources = launch->scratch(index_dtype_for(extent), {rows.length});
  if (rows.refused != nullptr) helpers::fill_bits(launch, sources, 0);  // refused rows write none
  helpers::spread_rows(launch, sources, rows, nullptr);
  helpers::gather(launch, out, taken(launch, x, axis, sources, out.shape()));
}

const auto& repeat_op() {
  static const auto kOp = kernel_op<RepeatOptions>(
      {.name = "repeat",
       .doc = "Each slice of x, as many times as its count. Without 'length' it waits for the GPU to add them up.",
       .inputs = {{"x"}, {"counts", DTypeSet::integers()}},
       .outputs = {"result"},
       .options = {{"axis", &RepeatOptions::axis, "The axis that the counts run along."},
                   {"length", &RepeatOptions::length,
                    "The sum of the counts. Any other is reported as a bad index is."}},
       .infer = infer_repeat},
      [](auto launch, const RepeatOptions& options) { run_repeat(launch, options); });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::run_ops() { return {runs_op(), unique_values_op(), unique_counts_op(), repeat_op()}; }

RunsResult runs(const NDArray& x, NoOptions options, const Call& call) {
  return both<RunsResult>(runs_op()({x}, options, call));
}
NDArray unique_values(const NDArray& x, NoOptions options, const Call& call) {
  return only(unique_values_op()({x}, options, call));
}
UniqueCountsResult unique_counts(const NDArray& x, NoOptions options, const Call& call) {
  return both<UniqueCountsResult>(unique_counts_op()({x}, options, call));
}
NDArray repeat(const NDArray& x, Argument counts, const RepeatOptions& options, const Call& call) {
  return only(repeat_op()({x, counts}, options, call));
}

}  // namespace ndops
