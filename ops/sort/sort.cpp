// Declares the sorts and top_k: their options, their checks and their typed calls.
#include <ndops/ops/sort.hpp>

#include "ops/declare/declare.hpp"
#include "ops/element/arithmetic.hpp"
#include "ops/engine/copy.hpp"
#include "ops/index/helpers.hpp"
#include "ops/sort/helpers.hpp"
#include "shape/views.hpp"

namespace ndops {

using namespace detail;

namespace {

template <class Options>
Option<Options> axis_option() {
  return {"axis", &Options::axis, "The axis to order along."};
}

int sorted_axis(const ArrayInfo& keys, const auto& options) { return resolve_axis(options.axis, keys.rank()); }

void infer_sort(Inference& op, const SortOptions& options) {
  sorted_axis(op.input(0), options);
  op.add_output(op.input(0).dtype, op.input(0).shape());
}

const auto& sort_op() {
  static const auto kOp =
      kernel_op<SortOptions>({.name = "sort",
                              .doc = "Sorts along an axis. NaNs are above +inf.",
                              .inputs = {{"x"}},
                              .outputs = {"sorted"},
                              .options = {axis_option<SortOptions>(), descending_option<SortOptions>()},
                              .in_place = InPlace::matching_input,
                              .infer = infer_sort},
                             [](auto launch, const SortOptions& options) {
                               helpers::sort(launch, {launch->input(0), sorted_axis(launch->input(0), options),
                                                      options.descending, &launch->output(0), nullptr});
                             });
  return kOp;
}

void infer_argsort(Inference& op, const ArgsortOptions& options) {
  const ArrayInfo& x = op.input(0);
  op.add_output(checked_index_dtype(options.index_dtype, x.shape()[sorted_axis(x, options)]), x.shape());
}

const auto& argsort_op() {
  using Options = ArgsortOptions;
  static const auto kOp = kernel_op<Options>(
      {.name = "argsort",
       .doc = "The positions that would sort along an axis. Stable.",
       .inputs = {{"x"}},
       .outputs = {"indices"},
       .options = {axis_option<Options>(), descending_option<Options>(), index_dtype_option<Options>()},
       .infer = infer_argsort},
      [](auto launch, const Options& options) {
        helpers::sort(launch, {launch->input(0), sorted_axis(launch->input(0), options), options.descending, nullptr,
                               &launch->output(0)});
      });
  return kOp;
}

void infer_sort_by_key(Inference& op, const SortOptions& options) {
  const ArrayInfo& keys = op.input(0);
  const ArrayInfo& values = op.input(1);
  if (values.shape() != keys.shape()) {
    fail<ShapeError>("'values' must have the shape of 'keys', {}, got {}", keys.shape(), values.shape());
  }
  infer_sort(op, options);
  op.add_output(values.dtype, values.shape());
}

const auto& sort_by_key_op() {
  static const auto kOp = kernel_op<SortOptions>(
      {.name = "sort_by_key",
       .doc = "Sorts keys along an axis, and moves values with them. Stable.",
       .inputs = {{"keys"}, {"values"}},
       .outputs = {"keys", "values"},
       .options = {axis_option<SortOptions>(), descending_option<SortOptions>()},
       .in_place = InPlace::matching_input,
       .infer = infer_sort_by_key},
      [](auto launch, const SortOptions& options) {
        helpers::sort(launch, {launch->input(0), sorted_axis(launch->input(0), options), options.descending,
                               &launch->output(0), &launch->output(1), &launch->input(1)});
      });
  return kOp;
}

void infer_top_k(Inference& op, const TopKOptions& options) {
  const ArrayInfo& x = op.input(0);
  const int axis = sorted_axis(x, options);
  const std::int64_t length = x.shape()[axis];
  if (*options.k < 0 || *options.k > length) {
    fail<ArgumentError>("'k' must be from 0 to {}, the extent of axis {} of 'x', got {}", length, axis, *options.k);
  }
  op.add_output(x.dtype, x.shape().with(axis, *options.k));
  op.add_output(checked_index_dtype(options.index_dtype, length), x.shape().with(axis, *options.k));
}

template <class Backend>
void run_top_k(Backend launch, const TopKOptions& options) {
  const Operand &x = launch->input(0), &values = launch->output(0), &indices = launch->output(1);
  const int axis = sorted_axis(x, options);
  if (!options.skip_nan || !options.largest || !is_floating(x.dtype))
    return helpers::sort(launch, {x, axis, options.largest, &values, &indices});
  // NaNs are last among the smallest, and the smallest of the negated elements are the largest.
  const Operand negated{{x.dtype, dense_like(x.layout)}, launch->scratch(x.dtype, x.shape()).data};
  const std::uint64_t infinity = infinity_bits(x.dtype);
  helpers::replace(launch, negated, x, {infinity + 1, infinity | sign_bit(x.dtype), infinity, true});
  helpers::sort(launch, {negated, axis, false, &values, &indices});
  helpers::gather(launch, values, taken_along(launch, x, axis, indices, values.shape()));
}

const auto& top_k_op() {
  static const auto kOp = kernel_op<TopKOptions>(
      {.name = "top_k",
       .doc = "The first k elements of the stable sort along an axis, and their positions.",
       .inputs = {{"x"}},
       .outputs = {"values", "indices"},
       .options = {{"k", &TopKOptions::k, "How many to take."},
                   axis_option<TopKOptions>(),
                   {"largest", &TopKOptions::largest, "Take the largest; otherwise the smallest."},
                   index_dtype_option<TopKOptions>(),
                   {"skip_nan", &TopKOptions::skip_nan, "Rank NaNs last."}},
       .infer = infer_top_k},
      [](auto launch, const TopKOptions& options) { run_top_k(launch, options); });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::sort_ops() { return {sort_op(), argsort_op(), sort_by_key_op(), top_k_op()}; }

NDArray sort(const NDArray& x, const SortOptions& options, const Call& call) {
  return only(sort_op()({x}, options, call));
}
NDArray argsort(const NDArray& x, const ArgsortOptions& options, const Call& call) {
  return only(argsort_op()({x}, options, call));
}
SortByKeyResult sort_by_key(const NDArray& keys, const NDArray& values, const SortOptions& options, const Call& call) {
  return both<SortByKeyResult>(sort_by_key_op()({keys, values}, options, call));
}
TopKResult top_k(const NDArray& x, const TopKOptions& options, const Call& call) {
  return both<TopKResult>(top_k_op()({x}, options, call));
}

}  // namespace ndops
