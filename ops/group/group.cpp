// Declares unique, bincount and the ops on groups: their options, their checks and their typed calls.
#include <ndops/ops/group.hpp>

#include "ops/declare/aggregates.hpp"
#include "ops/declare/declare.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/staging.hpp"
#include "ops/group/helpers.hpp"
#include "ops/index/helpers.hpp"
#include "ops/sort/helpers.hpp"

namespace ndops {

using namespace detail;

namespace {

void infer_unique(Inference& op, NoOptions /*options*/) {
  for (const DType dtype : {op.input(0).dtype, DType::int64, DType::int64, DType::int64}) op.add_unsized_output(dtype);
}

const auto& unique_op() {
  static const auto kOp = kernel_op<NoOptions>(
      {.name = "unique",
       .doc = "The distinct elements of the flattened x, ascending. All NaNs are one. Waits for the GPU to count them.",
       .inputs = {{"x"}},
       .outputs = {"values", "first_indices", "inverse", "counts"},
       .infer = infer_unique,
       .waits = true},
      []<class Backend>(Backend launch, NoOptions) {
        const Operand flat = dense(launch, launch->input(0)).view(ShapeInfo({launch->input(0).size()}));
        if constexpr (!std::same_as<Backend, Cpu>) {
          if (helpers::unique_by_hashing(launch, flat)) return;
        }
        const Operand sorted = launch->scratch(flat.dtype, flat.shape()),
                      positions = launch->scratch(DType::int64, flat.shape());
        if (flat.size() > 0) helpers::sort(launch, {flat, 0, false, &sorted, &positions});
        helpers::unique(launch, sorted, positions);
      });
  return kOp;
}

void infer_bincount(Inference& op, const BincountOptions& options) {
  if (*options.length < 0) fail<ArgumentError>("'length' must be 0 or more, got {}", *options.length);
  check_can_index(op.input(0), *options.length);
  op.add_output(DType::int64, {*options.length});
}

const auto& bincount_op() {
  static const auto kOp = kernel_op<BincountOptions>(
      {.name = "bincount",
       .doc = "How often each of 0 to length - 1 occurs in x. Any other element is an index out of range.",
       .inputs = {{"x", DTypeSet::integers() | DTypeSet{DType::boolean}}},
       .outputs = {"counts"},
       .options = {{"length", &BincountOptions::length, "How many bins there are."}},
       .infer = infer_bincount},
      [](auto launch, const BincountOptions& options) {
        const Indices bins(launch, launch->input(0), *options.length, Negatives::are_refused);
        helpers::fill_bits(launch, launch->output(0), 0);
        helpers::bincount(launch, launch->output(0), launch->input(0).layout, bins);
      });
  return kOp;
}

InputInfo ids_input() { return {"ids", DTypeSet::integers() | DTypeSet{DType::boolean}}; }

template <class Options>
Option<Options> count_option() {
  return {"count", &Options::count, "How many groups there are."};
}

void check_ids(const ArrayInfo& ids, std::int64_t count) {
  check_is_vector("ids", ids);
  if (count < 0 || count == INT64_MAX)
    fail<ArgumentError>("'count' must be from 0 to {}, got {}", INT64_MAX - 1, count);
}

void infer_group(Inference& op, const GroupOptions& options) {
  check_ids(op.input(0), *options.count);
  op.add_output(DType::int64, op.input(0).shape());
  op.add_output(DType::int64, {*options.count + 1});
}

const auto& group_op() {
  static const auto kOp = kernel_op<GroupOptions>(
      {.name = "group",
       .doc = "The stable order of ids from 0 to count - 1, and the offsets of each id's run in it.",
       .inputs = {ids_input()},
       .outputs = {"order", "offsets"},
       .options = {count_option<GroupOptions>()},
       .infer = infer_group},
      [](auto launch, const GroupOptions& options) {
        helpers::group(launch, launch->output(0), launch->output(1), {launch, launch->input(0), *options.count, false});
      });
  return kOp;
}

/// These go to scatter_add, which needs no order.
bool is_plain_sum(const GroupReduceOptions& options) {
  return options.reduction == Aggregate::sum && !options.skip_nan && !options.skip_negative;
}

void infer_group_reduce(Inference& op, const GroupReduceOptions& options) {
  const ArrayInfo &x = op.input(0), &ids = op.input(1);
  check_has_axes("x", x);
  check_ids(ids, *options.count);
  if (ids.size() != x.shape()[0])
    fail<ShapeError>("'ids' must have the length of 'x' {}, got {}", x.shape(), ids.shape());
  if (*options.count == 0) op.always_run();
  const DType dtype = infer_aggregate(op, options.reduction);
  if (is_plain_sum(options)) op.cast_input(0, dtype);
  op.add_output(dtype, x.shape().with(0, *options.count));
}

template <class Backend>
void run_group_reduce(Backend launch, const GroupReduceOptions& options) {
  const Operand &x = launch->input(0), &out = launch->output(0);
  if (is_plain_sum(options) && out.size() > 0) {
    const Operand zeros = launch->scratch(out.dtype, out.shape());
    helpers::fill_bits(launch, zeros, 0);
    return helpers::scatter_add(launch, out, zeros, 0, launch->input(1), x, Negatives::are_refused);
  }
  const GroupIds ids(launch, launch->input(1), *options.count, options.skip_negative);
  const Aggregation how{options.reduction, options.skip_nan, options.correction};
  if (how.is_extreme() && out.size() > 0) return helpers::group_extremes(launch, out, as_matrix(launch, x), ids, how);

  // The elements that are left out make one more row, whose result is dropped.
  const std::int64_t length = x.shape()[0], count = *options.count;
  const Operand order = launch->scratch(DType::int64, {length}), offsets = launch->scratch(DType::int64, {count + 2});
  helpers::group(launch, order, offsets.view(ShapeInfo({count + 1})), ids);
  if (out.size() == 0) return;
  helpers::fill_bits(launch, offsets.view({}, count + 1), length);
  const Operand results = launch->scratch(out.dtype, out.shape().with(0, count + 1));
  helpers::ragged_fold(launch, {{offsets.as<std::int64_t>(), count + 1, length},
                                as_matrix(launch, x),
                                as_matrix(launch, results),
                                how,
                                order.as<std::int64_t>()});
  helpers::copy(launch, out, results.view(ShapeInfo(out.shape())));
}

const auto& group_reduce_op() {
  using Options = GroupReduceOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "group_reduce",
       .doc = "Reduces the slices of x that share an id, along axis 0. An empty group gives what an empty ragged row "
              "does.",
       .inputs = {{"x"}, ids_input()},
       .outputs = {"result"},
       .options = {count_option<Options>(),
                   {"reduction", &Options::reduction, "What to make of each group."},
                   {"skip_negative", &Options::skip_negative, "Leave out the slices whose id is below 0."},
                   correction_option<Options>(),
                   skip_nan_option<Options>()},
       .infer = infer_group_reduce},
      [](auto launch, const Options& options) { run_group_reduce(launch, options); });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::group_ops() { return {unique_op(), bincount_op(), group_op(), group_reduce_op()}; }

UniqueResult unique(const NDArray& x, NoOptions options, const Call& call) {
  const Arrays results = unique_op()({x}, options, call);
  return {results[0], results[1], results[2], results[3]};
}
NDArray bincount(const NDArray& x, const BincountOptions& options, const Call& call) {
  return only(bincount_op()({x}, options, call));
}
GroupResult group(const NDArray& ids, const GroupOptions& options, const Call& call) {
  return both<GroupResult>(group_op()({ids}, options, call));
}
NDArray group_reduce(const NDArray& x, const NDArray& ids, const GroupReduceOptions& options, const Call& call) {
  return only(group_reduce_op()({x, ids}, options, call));
}

}  // namespace ndops
