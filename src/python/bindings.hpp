// The parts of the extension module.
#pragma once

#include <ndops/option.hpp>

#include "src/python/array.hpp"

namespace ndops::python {

/// A method's own array, and a result that its stub names as an NDArray.
using Self = nb::handle_t<Array>;
using Result = nb::typed<nb::object, Array>;

/// Adds Context and Graph, and the functions about devices.
void bind_contexts(nb::module_& module);
/// Adds NDArray, and the functions that make one from other objects.
void bind_array(nb::module_& module);
/// Adds the operators, and has NumPy's defer to them.
void bind_operators(nb::class_<Array>& array);
/// Adds DLPack's methods, and NumPy's `__array__`.
void bind_export(nb::class_<Array>& array);
/// Adds `x[...]`, to read and to write.
void bind_subscripts(nb::class_<Array>& array);
/// Adds a function for each op in the registry.
void bind_ops(nb::module_& module);
/// Adds files and Arrow's tables.
void bind_files(nb::module_& module);

/// Whether an option is of one of these types.
template <class... Types>
bool is_of(const OptionInfo& option) {
  return (... || (option.type == detail::OptionType<Types>::name()));
}
/// Whether None stands for leaving the option out.
inline bool defaults_to_none(const OptionInfo& option) {
  return option.default_value.empty() || (is_of<Axes>(option) && option.default_value == "all");
}
/// Whether it is a list or a tuple.
inline bool is_list(nb::handle object) { return nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object); }

/// Runs an op with the arguments of its Python function. Several results come as a `result_class`.
nb::object call_op(const OpInfo& op, nb::handle result_class, const nb::tuple& positional, const nb::dict& keywords);
/// Whether its required options may follow its inputs by position, as they may if no input is optional.
bool takes_options_by_position(const OpInfo& op);
/// The `def` line of an op's function, with the types that go in its stub.
std::string python_signature(const OpInfo& op);
/// Its docstring.
std::string python_doc(const OpInfo& op);
/// The name of the named tuple that it returns, if it has several outputs.
std::string result_class_name(const OpInfo& op);

/// The dtype that a name, or one of NumPy's, PyTorch's or Python's types, stands for.
DType dtype_from(nb::handle dtype);

}  // namespace ndops::python
