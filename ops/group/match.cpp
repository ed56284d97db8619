// Declares the ops that match the elements of two arrays: their checks and their typed calls.
#include <ndops/ops/match.hpp>

#include "ops/declare/declare.hpp"
#include "ops/declare/numbers.hpp"
#include "ops/engine/staging.hpp"
#include "ops/group/helpers.hpp"

namespace ndops {

using namespace detail;

namespace {

DType number_dtype(Arguments given, int position) {
  const NDArray* other = given.array(1 - position);
  return dtype_for_comparing(*given.number(position), other != nullptr ? std::optional(other->dtype()) : std::nullopt);
}

const auto& isin_op() {
  static const auto kOp = kernel_op<NoOptions>(
      {.name = "isin",
       .doc = "Whether each element of x equals any of the candidates. NaN equals nothing.",
       .inputs = {{"x"}, {"candidates"}},
       .outputs = {"result"},
       .infer = [](Inference& op, NoOptions) { op.add_output(DType::boolean, op.input(0).shape()); },
       .number_dtype = number_dtype},
      [](auto launch, NoOptions) {
        const Operand& candidates = launch->input(1);
        helpers::find_first(launch, launch->output(0), with_shape(launch, candidates, {candidates.size()}),
                            launch->input(0));
      });
  return kOp;
}

void infer_index_of(Inference& op, NoOptions /*options*/) {
  check_is_vector("keys", op.input(0));
  op.add_output(DType::int64, op.input(1).shape());
}

const auto& index_of_op() {
  static const auto kOp =
      kernel_op<NoOptions>({.name = "index_of",
                            .doc = "For each query, the position of the first equal key, or -1. NaN equals nothing.",
                            .inputs = {{"keys"}, {"queries"}},
                            .outputs = {"positions"},
                            .infer = infer_index_of,
                            .number_dtype = number_dtype},
                           [](auto launch, NoOptions) {
                             helpers::find_first(launch, launch->output(0), launch->input(0), launch->input(1));
                           });
  return kOp;
}

void infer_inner_join(Inference& op, NoOptions /*options*/) {
  check_is_vector("left", op.input(0));
  check_is_vector("right", op.input(1));
  if (std::int64_t pairs = 0; __builtin_mul_overflow(op.input(0).size(), op.input(1).size(), &pairs)) {
    fail<ShapeError>("the number of pairs could overflow: 'left' is {} and 'right' {}", op.input(0).shape(),
                     op.input(1).shape());
  }
  op.add_unsized_output(DType::int64);
  op.add_unsized_output(DType::int64);
}

const auto& inner_join_op() {
  static const auto kOp = kernel_op<NoOptions>(
      {.name = "inner_join",
       .doc =
           "The positions of every pair of equal keys, by left position and then right. NaN equals nothing. Waits for "
           "the GPU to count them.",
       .inputs = {{"left"}, {"right"}},
       .outputs = {"left_indices", "right_indices"},
       .infer = infer_inner_join,
       .waits = true},
      [](auto launch, NoOptions) { helpers::inner_join(launch, launch->input(0), launch->input(1)); });
  return kOp;
}

}  // namespace

std::vector<AnyOp> detail::match_ops() { return {isin_op(), index_of_op(), inner_join_op()}; }

NDArray isin(const NDArray& x, Argument candidates, NoOptions options, const Call& call) {
  return only(isin_op()({x, candidates}, options, call));
}
NDArray index_of(const NDArray& keys, Argument queries, NoOptions options, const Call& call) {
  return only(index_of_op()({keys, queries}, options, call));
}
InnerJoinResult inner_join(const NDArray& left, const NDArray& right, NoOptions options, const Call& call) {
  return both<InnerJoinResult>(inner_join_op()({left, right}, options, call));
}

}  // namespace ndops
