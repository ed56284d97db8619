#include "src/python/operands.hpp"

#include <nanobind/stl/complex.h>

#include <algorithm>
#include <ndops/error.hpp>

namespace ndops::python {

std::vector<Scope>& scopes() {
  thread_local std::vector<Scope> stack;
  return stack;
}

std::optional<Scalar> as_number(nb::handle object) {
  if (PyBool_Check(object.ptr())) return object.is(Py_True);
  if (PyFloat_CheckExact(object.ptr())) return PyFloat_AsDouble(object.ptr());
  if (!PyLong_Check(object.ptr())) return std::nullopt;
  if (std::int64_t value = 0; nb::try_cast(object, value)) return value;
  if (std::uint64_t value = 0; nb::try_cast(object, value)) return value;
  throw ArgumentError("an integer must fit int64 or uint64; write a larger one as a float");
}

Operands::Operands(nb::handle device) {
  if (!device.is_none()) chosen_ = context_from(device);
  arrays_.reserve(4);
}

const Array& Operands::add(nb::handle object, Array (*import)(nb::handle)) {
  return *arrays_.emplace_back(nb::isinstance<Array>(object) ? &nb::cast<const Array&>(object)
                                                             : &imported_.emplace_front(import(object)));
}

Argument Operands::argument(nb::handle object) {
  if (object.is_none()) return std::nullopt;
  if (const auto number = as_number(object)) return *number;
  if (PyComplex_CheckExact(object.ptr()))
    return complex_numbers_.emplace_front(NDArray::scalar(nb::cast<std::complex<double>>(object)));
  return input(object);
}

const NDArray& Operands::input(nb::handle object) { return add(object, import_array).elements; }

const NDArray& Operands::output(nb::handle object) {
  const Array& array = add(object, import_dlpack);
  if (array.is_lent && array.checks_indices) lent_outputs_.push_back(array.elements);
  return array.elements;
}

/// As in NumPy, a complex number takes the precision of the floats beside it.
void Operands::narrow_complex_numbers() {
  int widest = 0;
  for (const Array* array : arrays_) {
    const DType part = part_dtype(array->elements.dtype());
    if (is_floating(part)) widest = std::max(widest, size_of(part));
  }
  if (widest == 0 || widest == 8) return;
  for (NDArray& number : complex_numbers_) {
    const std::complex<float> narrow(*number.read<std::complex<double>>().data());
    number = NDArray::scalar(narrow);
  }
}

Context Operands::begin() {
  if (!complex_numbers_.empty()) narrow_complex_numbers();
  const Scope* scope = scopes().empty() ? nullptr : &scopes().back();
  if (!chosen_ && scope != nullptr) chosen_ = scope->held;
  if (!chosen_) {
    const auto on_gpu =
        std::ranges::find_if(arrays_, [](const Array* x) { return x->home.context.device().is_cuda(); });
    chosen_ = on_gpu != arrays_.end() ? (*on_gpu)->home : HeldContext{nullptr, Context::cpu()};
  }
  if (scope == nullptr || scope->recording == nullptr || chosen_->context.device() != scope->held.context.device())
    return chosen_->context;

  for (const Array* array : arrays_) {
    if (array->is_lent) scope->recording->contexts.push_back(array->home);
  }
  std::ranges::move(std::exchange(lent_outputs_, {}), std::back_inserter(scope->recording->lent_outputs));
  return Context::current();
}

nb::object Operands::result(NDArray elements) const {
  for (const Array* array : arrays_) {
    if (elements.shares_buffer_with(array->elements))
      return nb::cast(Array{{}, array->home, std::move(elements), array->is_lent, array->checks_indices});
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `run` has chosen it
  return nb::cast(Array{.home = *chosen_, .elements = std::move(elements)});
}

}  // namespace ndops::python
