// An op's signature and docstring, from its declaration. The stubs are made from these.
#include <algorithm>
#include <cctype>

#include "src/python/bindings.hpp"

namespace ndops::python {
namespace {

std::string annotation(const OptionInfo& option) {
  if (is_of<bool>(option)) return "bool";
  if (is_of<std::int64_t>(option)) return "int";
  if (is_of<double, Scalar>(option)) return "float";
  if (is_of<DType>(option)) return "ndops._types.DTypeLike";
  if (is_of<std::vector<double>>(option)) return "float | typing.Sequence[float]";
  if (is_of<Axes, Dims, Attribute::List>(option)) return "int | typing.Sequence[int]";
  if (option.choices.empty()) return "str";
  std::string literals;
  for (const std::string& choice : option.choices) literals += (literals.empty() ? "'" : ", '") + choice + "'";
  return "typing.Literal[" + literals + "]";
}

std::string parameter(const OptionInfo& option) {
  std::string declared = option.name + ": " + annotation(option);
  const std::string& value = option.default_value;
  if (option.required) return declared;
  if (defaults_to_none(option)) return declared + " | None = None";
  if (is_of<bool>(option)) return declared + (value == "true" ? " = True" : " = False");
  const bool is_word = !option.choices.empty() || is_of<Order, std::string>(option);
  return declared + " = " + (is_word ? "'" + value + "'" : value);
}

std::string parameter(const InputInfo& input) {
  const std::string array = "ndops._types.ArrayLike";
  if (input.count == InputCount::one_or_more) return input.name + ": typing.Sequence[" + array + "]";
  return input.name + ": " + array + (input.count == InputCount::optional ? " | None = None" : "");
}

}  // namespace

bool takes_options_by_position(const OpInfo& op) {
  return std::ranges::count(op.inputs, InputCount::optional, &InputInfo::count) == 0;
}

std::string result_class_name(const OpInfo& op) {
  std::string name;
  for (std::size_t i = 0; i < op.name.size(); ++i) {
    const bool starts_word = i == 0 || op.name[i - 1] == '_';
    if (op.name[i] != '_') name += starts_word ? static_cast<char>(std::toupper(op.name[i])) : op.name[i];
  }
  return name + "Result";
}

std::string python_signature(const OpInfo& op) {
  std::string positional, named;
  for (const InputInfo& input : op.inputs) positional += parameter(input) + ", ";
  for (const OptionInfo& option : op.options)
    (option.required && takes_options_by_position(op) ? positional : named) += parameter(option) + ", ";
  const bool has_one_output = op.outputs.size() == 1 && !op.output_repeats;
  const std::string out = has_one_output ? "ndops._types.DLPackArray" : "typing.Sequence[ndops._types.DLPackArray]";
  const std::string result = has_one_output ? "NDArray" : op.output_repeats ? "list[NDArray]" : result_class_name(op);
  return "def " + op.name + "(" + positional + "*, " + named + "out: " + out + (op.needs_out ? "" : " | None = None") +
         ", device: str | Context | None = None) -> " + result;
}

std::string python_doc(const OpInfo& op) {
  std::string doc = op.doc + "\n\nArgs:\n";
  for (const InputInfo& input : op.inputs) {
    if (input.dtypes != DTypeSet::reals()) doc += "    " + input.name + ": One of " + to_string(input.dtypes) + ".\n";
  }
  for (const OptionInfo& option : op.options) doc += "    " + option.name + ": " + option.doc + "\n";
  return doc + "    out: Where to write the results.\n    device: Where to run. By default, where the inputs are.";
}

}  // namespace ndops::python
