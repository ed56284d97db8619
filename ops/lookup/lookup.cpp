#include <ndops/ops/lookup.hpp>

#include "ops/common/declare.hpp"
#include "ops/common/numbers.hpp"
#include "ops/copy/helpers.hpp"
#include "ops/lookup/helpers.hpp"
#include "ops/sort/helpers.hpp"
#include "shape/broadcast.hpp"

namespace ndops {
namespace {

/// The starts of the rows, laid out to broadcast with the values.
ShapeInfo row_starts(const ShapeInfo& sorted) {
  return sorted.rank() == 1 ? ShapeInfo() : ShapeInfo(sorted.shape().with(sorted.rank() - 1, 1), sorted.strides());
}

void infer_searchsorted(Inference& op, const SearchsortedOptions& /*options*/) {
  const ArrayInfo &sorted = op.input(0), &values = op.input(1);
  if (sorted.rank() == 0) fail<ShapeError>("'sorted' must have rank 1 or more, got {}", sorted.shape());
  const std::optional<Shape> shape = broadcast_shapes(row_starts(sorted.layout).shape(), values.shape());
  if (!shape)
    fail<ShapeError>("'values' must broadcast with the leading axes of 'sorted' {}, got {}", sorted.shape(),
                     values.shape());
  // The sorted rows are never cast, which would cost more than a few searches do.
  const bool fits = lossless_dtype(sorted.dtype, values.dtype) == sorted.dtype;
  op.cast_input(1, fits ? sorted.dtype : widest_dtype(values.dtype));
  op.add_output(DType::int64, *shape);
}

const auto& searchsorted_op() {
  static const auto kOp = kernel_op<SearchsortedOptions>(
      {.name = "searchsorted",
       .doc = "How many elements of its sorted row are below each value. A vector serves values of any shape.",
       .inputs = {{"sorted"}, {"values"}},
       .outputs = {"positions"},
       .options = {{"right", &SearchsortedOptions::right, "Count the equal elements too."}},
       .infer = infer_searchsorted,
       .number_dtype =
           [](Arguments inputs, int i) {
             const NDArray* sorted = inputs.array(0);
             return dtype_for_comparing(*inputs.number(i),
                                        sorted != nullptr ? std::optional(sorted->dtype()) : std::nullopt);
           }},
      [](auto on, const SearchsortedOptions& options) {
        const Operand& sorted = on->input(0);
        helpers::searchsorted(
            on, on->output(0),
            {sorted.view(row_starts(sorted.layout)), sorted.shape().back(), sorted.layout.strides().back()},
            on->input(1), options.right);
      });
  return kOp;
}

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
      [](auto on, NoOptions) {
        const Operand flat = helpers::dense(on, on->input(0)).view(ShapeInfo({on->input(0).size()}));
        const Operand sorted = on->scratch(flat.dtype, flat.shape()),
                      positions = on->scratch(DType::int64, flat.shape());
        if (flat.size() > 0) helpers::sort(on, {flat, 0, false, &sorted, &positions});
        helpers::unique(on, sorted, positions);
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
      [](auto on, const BincountOptions& options) {
        const Indices bins(on, on->input(0), *options.length, Negatives::are_refused);
        helpers::fill_bits(on, on->output(0), 0);
        helpers::bincount(on, on->output(0), on->input(0).layout, bins);
      });
  return kOp;
}

}  // namespace

std::vector<AnyOp> lookup_ops() { return {searchsorted_op(), unique_op(), bincount_op()}; }

NDArray searchsorted(const NDArray& sorted, Argument values, const SearchsortedOptions& options, const Call& call) {
  return only(searchsorted_op()({sorted, values}, options, call));
}
UniqueResult unique(const NDArray& x, NoOptions options, const Call& call) {
  const Arrays results = unique_op()({x}, options, call);
  return {results[0], results[1], results[2], results[3]};
}
NDArray bincount(const NDArray& x, const BincountOptions& options, const Call& call) {
  return only(bincount_op()({x}, options, call));
}

}  // namespace ndops
