// NDArray's operators.
#include <nanobind/stl/string.h>

#include <ndops/ndops.hpp>

#include "src/python/bindings.hpp"
#include "src/python/operands.hpp"

namespace ndops::python {
namespace {

using namespace nb::literals;
using Binary = decltype(&add);

/// Python then tries the other operand's method, or for `==` compares identities.
bool is_operand(nb::handle other) {
  return nb::isinstance<Array>(other) || PyNumber_Check(other.ptr()) != 0 || nb::hasattr(other, "__dlpack__") ||
         is_list(other);
}

template <class Op>
void def_operator(nb::class_<Array>& array, const std::string& name, Op op) {
  const std::string signature = "def " + name + "(self, other: ndops._types.ArrayLike, /) -> NDArray";
  array.def(
      name.c_str(),
      [op](Self self, nb::handle other) {
        if (!is_operand(other)) return nb::borrow(Py_NotImplemented);
        Operands operands;
        return op(operands, self, other);
      },
      "other"_a.none(), nb::sig(signature.c_str()));
}

auto forward(Binary op) {
  return [op](Operands& operands, nb::handle left, nb::handle right) {
    const Argument a = operands.argument(left), b = operands.argument(right);
    return operands.result_of([&] { return op(a, b, {}, {}); });
  };
}

nb::object product(Operands& operands, nb::handle left, nb::handle right) {
  const NDArray &a = operands.input(left), &b = operands.input(right);
  return operands.result_of([&] { return matmul(a, b); });
}

template <class Op>
auto reflected(Op op) {
  return [op](Operands& operands, nb::handle self, nb::handle other) { return op(operands, other, self); };
}

auto in_place(Binary op) {
  return [op](Operands& operands, nb::handle self, nb::handle other) {
    const NDArray& a = operands.output(self);
    const Argument b = operands.argument(other);
    operands.run([&] { return detail::update(a, b, op); });
    return nb::borrow(self);
  };
}

nb::object product_in_place(Operands& operands, nb::handle self, nb::handle other) {
  const NDArray &a = operands.output(self), &b = operands.input(other);
  operands.run([&] { return matmul(a, b, {}, {.out = {a}}); });
  return nb::borrow(self);
}

}  // namespace

void bind_operators(nb::class_<Array>& array) {
  using Operators = std::initializer_list<std::pair<std::string, Binary>>;
  // clang-format off
  for (const auto& [name, op] : Operators{
           {"add", add}, {"sub", subtract}, {"mul", multiply}, {"truediv", divide}, {"floordiv", floor_divide},
           {"mod", remainder}, {"pow", pow}, {"and", bitwise_and}, {"or", bitwise_or}, {"xor", bitwise_xor},
           {"lshift", bitwise_left_shift}, {"rshift", bitwise_right_shift}}) {
    // clang-format on
    def_operator(array, "__" + name + "__", forward(op));
    def_operator(array, "__r" + name + "__", reflected(forward(op)));
    def_operator(array, "__i" + name + "__", in_place(op));
  }
  for (const auto& [name, op] : Operators{
           {"eq", equal}, {"ne", not_equal}, {"lt", less}, {"le", less_equal}, {"gt", greater}, {"ge", greater_equal}})
    def_operator(array, "__" + name + "__", forward(op));
  def_operator(array, "__matmul__", product);
  def_operator(array, "__rmatmul__", reflected(product));
  def_operator(array, "__imatmul__", product_in_place);

  using Unary = NDArray (*)(const NDArray&);
  for (const auto& [name, op] :
       std::initializer_list<std::pair<const char*, Unary>>{{"__neg__", [](const NDArray& x) { return -x; }},
                                                            {"__pos__", [](const NDArray& x) { return copy(x); }},
                                                            {"__copy__", [](const NDArray& x) { return copy(x); }},
                                                            {"__abs__", [](const NDArray& x) { return abs(x); }},
                                                            {"__invert__", [](const NDArray& x) { return ~x; }}})
    array.def(name, [op](Self self) -> Result { return applied(self, op); });

  array.def("__contains__", [](Self self, nb::handle value) {
    return is_operand(value) && nb::bool_(self.attr("__eq__")(value).attr("any")()).is(Py_True);
  });
  array.attr("__hash__") = nb::none();
  array.def(
      "__array_ufunc__",
      [](Self self, const nb::args& arguments, const nb::kwargs& keywords) {
        return from_package("ndops._foreign", "apply_ufunc")(self, *arguments, **keywords);
      },
      nb::sig("def __array_ufunc__(self, *arguments: typing.Any, **keywords: typing.Any) -> typing.Any"));
  array.attr("__torch_function__") =
      nb::module_::import_("builtins").attr("classmethod")(from_package("ndops._foreign", "apply_torch_function"));
}

}  // namespace ndops::python
