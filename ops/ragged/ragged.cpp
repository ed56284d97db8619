// Declares the ops on ragged rows: their options, their checks and their typed calls.
#include <ndops/ops/ragged.hpp>

#include "ops/declare/aggregates.hpp"
#include "ops/declare/offsets.hpp"
#include "ops/engine/staging.hpp"
#include "ops/ragged/helpers.hpp"

namespace ndops {

using namespace detail;

namespace {

/// The helper that checks the offsets, and then calls `run(launch, rows, options)` if there is anything to write.
template <class Run>
auto on_checked_rows(Run run) {
  return [run](auto launch, const auto& options) {
    const RaggedRows rows = helpers::checked_rows(launch, dense(launch, launch->input(1)), launch->input(0).shape()[0]);
    if (launch->output(0).size() > 0) run(launch, rows, options);
  };
}

template <class Backend>
Staged<Backend> dense_output(Backend launch, int i = 0) {
  return {launch, launch->output(i), in_c_order(launch->output(i))};
}

std::int64_t infer_vector_rows(Inference& op) {
  check_is_vector("x", op.input(0));
  return infer_rows(op);
}

template <class Backend>
void run_sort(Backend launch, const RaggedRows& rows, bool descending, bool gives_positions) {
  const Staged out = dense_output(launch);
  helpers::ragged_sort(launch,
                       {rows, dense(launch, launch->input(0)), descending, gives_positions ? nullptr : &out.operand(),
                        gives_positions ? &out.operand() : nullptr});
  out.store();
}

void infer_sort(Inference& op, const RaggedSortOptions& /*options*/) {
  infer_vector_rows(op);
  op.add_output(op.input(0).dtype, op.input(0).shape());
}

const auto& sort_op() {
  static const auto kOp = kernel_op<RaggedSortOptions>(
      {.name = "ragged_sort",
       .doc = "Sorts each row of a vector. NaNs are above +inf.",
       .inputs = {{"x"}, offsets_input()},
       .outputs = {"sorted"},
       .options = {descending_option<RaggedSortOptions>()},
       .infer = infer_sort},
      on_checked_rows([](auto launch, const RaggedRows& rows, const RaggedSortOptions& options) {
        run_sort(launch, rows, options.descending, false);
      }));
  return kOp;
}

void infer_argsort(Inference& op, const RaggedArgsortOptions& options) {
  infer_vector_rows(op);
  op.add_output(checked_index_dtype(options.index_dtype, op.input(0).size()), op.input(0).shape());
}

const auto& argsort_op() {
  using Options = RaggedArgsortOptions;
  static const auto kOp =
      kernel_op<Options>({.name = "ragged_argsort",
                          .doc = "The positions in x that would sort each row of it. Stable.",
                          .inputs = {{"x"}, offsets_input()},
                          .outputs = {"indices"},
                          .options = {descending_option<Options>(), index_dtype_option<Options>()},
                          .infer = infer_argsort},
                         on_checked_rows([](auto launch, const RaggedRows& rows, const Options& options) {
                           run_sort(launch, rows, options.descending, true);
                         }));
  return kOp;
}

void infer_top_k(Inference& op, const RaggedTopKOptions& options) {
  if (*options.k < 0) fail<ArgumentError>("'k' must be 0 or more, got {}", *options.k);
  const Shape shape{infer_vector_rows(op), *options.k};
  op.add_output(op.input(0).dtype, shape);
  op.add_output(checked_index_dtype(options.index_dtype, op.input(0).size()), shape);
}

const auto& top_k_op() {
  using Options = RaggedTopKOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "ragged_top_k",
       .doc = "The first k elements of each row's stable sort, and their positions in x. A short row is padded with 0 "
              "and -1.",
       .inputs = {{"x"}, offsets_input()},
       .outputs = {"values", "indices"},
       .options = {{"k", &Options::k, "How many to take from each row."},
                   {"largest", &Options::largest, "Take the largest; otherwise the smallest."},
                   index_dtype_option<Options>(),
                   {"skip_nan", &Options::skip_nan, "Rank NaNs last."}},
       .infer = infer_top_k},
      on_checked_rows([](auto launch, const RaggedRows& rows, const Options& options) {
        const Staged values = dense_output(launch), positions = dense_output(launch, 1);
        helpers::ragged_top_k(launch, {rows, dense(launch, launch->input(0)), options.largest, options.skip_nan,
                                       values.operand(), positions.operand()});
        values.store();
        positions.store();
      }));
  return kOp;
}

void infer_scan(Inference& op, const RaggedScanOptions& options) {
  infer_rows(op);
  op.add_output(infer_aggregate(op, options.reduction, Aggregate::max), op.input(0).shape());
}

const auto& scan_op() {
  using Options = RaggedScanOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "ragged_scan",
       .doc = "A running sum, product, minimum or maximum that starts afresh in each row, along axis 0.",
       .inputs = {{"x"}, offsets_input()},
       .outputs = {"result"},
       .options = {{"reduction", &Options::reduction, "Only sum, prod, min and max serve here."},
                   {"exclusive", &Options::exclusive, "Leave each element out of its own result."},
                   {"reverse", &Options::reverse, "Run from the end of each row to its start."}},
       .infer = infer_scan},
      on_checked_rows([](auto launch, const RaggedRows& rows, const Options& options) {
        const Staged out = dense_output(launch);
        const auto in_order = [&](const Operand& array) {
          const Operand matrix = as_matrix(launch, array);
          const auto [layout, shift] = flipped(matrix.layout, 0);
          return options.reverse ? matrix.view(layout, shift) : matrix;
        };
        helpers::ragged_fold(launch, {.rows = options.reverse ? rows.reversed() : rows,
                                      .x = in_order(launch->input(0)),
                                      .out = in_order(out.operand()),
                                      .how = {options.reduction},
                                      .scans = true,
                                      .exclusive = options.exclusive});
        out.store();
      }));
  return kOp;
}

void infer_reduce(Inference& op, const RaggedReduceOptions& options) {
  const std::int64_t rows = infer_rows(op);
  op.add_output(infer_aggregate(op, options.reduction), op.input(0).shape().with(0, rows));
}

const auto& reduce_op() {
  using Options = RaggedReduceOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "ragged_reduce",
       .doc = "Reduces each row, along axis 0. An empty row gives the neutral value, or NaN where there is none.",
       .inputs = {{"x"}, offsets_input()},
       .outputs = {"result"},
       .options = {{"reduction", &Options::reduction, "What to make of each row."},
                   correction_option<Options>(),
                   skip_nan_option<Options>()},
       .infer = infer_reduce},
      on_checked_rows([](auto launch, const RaggedRows& rows, const Options& options) {
        const Staged out = dense_output(launch);
        helpers::ragged_fold(launch, {rows,
                                      as_matrix(launch, launch->input(0)),
                                      as_matrix(launch, out.operand()),
                                      {options.reduction, options.skip_nan, options.correction}});
        out.store();
      }));
  return kOp;
}

void infer_softmax(Inference& op, NoOptions /*options*/) {
  infer_rows(op);
  op.cast_input(0, float_valued(op.input(0).dtype));
  op.add_output(op.input(0).dtype, op.input(0).shape());
}

const auto& softmax_op() {
  static const auto kOp =
      kernel_op<NoOptions>({.name = "ragged_softmax",
                            .doc = "The softmax of each row, along axis 0.",
                            .inputs = {{"x"}, offsets_input()},
                            .outputs = {"result"},
                            .infer = infer_softmax},
                           on_checked_rows([](auto launch, const RaggedRows& rows, NoOptions) {
                             const Staged out = dense_output(launch);
                             helpers::ragged_softmax(launch, as_matrix(launch, out.operand()),
                                                     as_matrix(launch, dense(launch, launch->input(0))), rows);
                             out.store();
                           }));
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::ragged_ops() {
  return {sort_op(), argsort_op(), top_k_op(), scan_op(), reduce_op(), softmax_op()};
}

NDArray ragged_sort(const NDArray& x, const NDArray& offsets, const RaggedSortOptions& options, const Call& call) {
  return only(sort_op()({x, offsets}, options, call));
}
NDArray ragged_argsort(const NDArray& x, const NDArray& offsets, const RaggedArgsortOptions& options,
                       const Call& call) {
  return only(argsort_op()({x, offsets}, options, call));
}
TopKResult ragged_top_k(const NDArray& x, const NDArray& offsets, const RaggedTopKOptions& options, const Call& call) {
  return both<TopKResult>(top_k_op()({x, offsets}, options, call));
}
NDArray ragged_scan(const NDArray& x, const NDArray& offsets, const RaggedScanOptions& options, const Call& call) {
  return only(scan_op()({x, offsets}, options, call));
}
NDArray ragged_reduce(const NDArray& x, const NDArray& offsets, const RaggedReduceOptions& options, const Call& call) {
  return only(reduce_op()({x, offsets}, options, call));
}
NDArray ragged_softmax(const NDArray& x, const NDArray& offsets, NoOptions options, const Call& call) {
  return only(softmax_op()({x, offsets}, options, call));
}

}  // namespace ndops
