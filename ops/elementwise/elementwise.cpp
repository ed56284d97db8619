#include <ndops/ops/elementwise.hpp>

#include "ops/common/declare.hpp"
#include "ops/elementwise/helpers.hpp"
#include "shape/broadcast.hpp"

namespace ndops {
namespace {

void infer_binary(Inference& op, const NoOptions& /*options*/) {
  const ArrayInfo& a = op.input(0);
  const ArrayInfo& b = op.input(1);
  const std::optional<Shape> shape = broadcast_shapes(a.shape(), b.shape());
  if (!shape) fail<ShapeError>("'a' and 'b' must broadcast together, got {} and {}", a.shape(), b.shape());
  const DType dtype = promote(a.dtype, b.dtype);
  op.cast_input(0, dtype);
  op.cast_input(1, dtype);
  op.add_output(dtype, *shape);
}

Op<NoOptions> binary_op(elementwise::Binary functor, const char* name, const char* doc) {
  return kernel_op<NoOptions>(
      {.name = name,
       .doc = doc,
       .inputs = {{"a"}, {"b"}},
       .outputs = {"result"},
       .in_place = InPlace::any_input,
       .scalars_by_value = true,
       .infer = infer_binary},
      [functor](auto on, NoOptions) { helpers::binary(on, functor, on->output(0), on->input(0), on->input(1)); });
}

const auto& add_op() {
  static const auto kOp = binary_op(elementwise::Add(), "add", "a + b, broadcasting. Integers wrap.");
  return kOp;
}

const auto& multiply_op() {
  static const auto kOp = binary_op(elementwise::Multiply(), "multiply", "a * b, broadcasting. Integers wrap.");
  return kOp;
}

/// A number takes the dtype of the array beside it, unless it is of a higher kind.
NDArray as_array(ArrayOrScalar argument, const char* name, ArrayOrScalar beside) {
  if (argument.array() != nullptr) return *argument.array();
  const Scalar number = *argument.number();
  const auto kind = [](DType dtype) { return is_floating(dtype) ? 2 : is_integer(dtype) ? 1 : 0; };
  const bool follows = beside.array() != nullptr && kind(beside.array()->dtype()) >= kind(number.dtype());
  const DType own = is_integer(number.dtype()) && number.fits(DType::int64) ? DType::int64 : number.dtype();
  const DType dtype = follows ? beside.array()->dtype() : own;
  if (!number.fits(dtype)) fail<ArgumentError>("'{}' must fit {}, got {}", name, dtype, to_string(number));
  return NDArray::scalar(number, dtype);
}

NDArray run_binary(const Op<NoOptions>& op, ArrayOrScalar a, ArrayOrScalar b, const Call& call) try {
  return only(op({as_array(a, "a", b), as_array(b, "b", a)}, {}, call));
} catch (Error& error) {
  error.set_op(op.erased().info.name);
  throw;
}

}  // namespace

std::vector<AnyOp> elementwise_ops() { return {add_op(), multiply_op()}; }

NDArray add(ArrayOrScalar a, ArrayOrScalar b, NoOptions /*options*/, const Call& call) {
  return run_binary(add_op(), a, b, call);
}
NDArray multiply(ArrayOrScalar a, ArrayOrScalar b, NoOptions /*options*/, const Call& call) {
  return run_binary(multiply_op(), a, b, call);
}

}  // namespace ndops
