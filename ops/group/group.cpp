// Declares unique and bincount: their options, their checks and their typed calls.
#include <ndops/ops/group.hpp>

#include "ops/declare/declare.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/staging.hpp"
#include "ops/group/helpers.hpp"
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
      [](auto launch, NoOptions) {
        const Operand flat = dense(launch, launch->input(0)).view(ShapeInfo({launch->input(0).size()}));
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

}  // namespace

std::vector<AnyOp> detail::group_ops() { return {unique_op(), bincount_op()}; }

UniqueResult unique(const NDArray& x, NoOptions options, const Call& call) {
  const Arrays results = unique_op()({x}, options, call);
  return {results[0], results[1], results[2], results[3]};
}
NDArray bincount(const NDArray& x, const BincountOptions& options, const Call& call) {
  return only(bincount_op()({x}, options, call));
}

}  // namespace ndops
