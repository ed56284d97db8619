// A Python function for each op in the registry.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <ndops/error.hpp>

#include "src/python/bindings.hpp"
#include "src/python/operands.hpp"

namespace ndops::python {
namespace {

std::optional<Attribute> list_from(nb::handle sequence) {
  Attribute::List integers;
  std::vector<double> floats;
  for (const nb::handle item : sequence) {
    const auto number = as_number(nb::hasattr(item, "tolist") ? item.attr("tolist")() : nb::borrow(item));
    if (!number || number->dtype() == DType::boolean) return std::nullopt;
    floats.push_back(number->visit([](auto value) { return static_cast<double>(value); }));
    if (number->dtype() == DType::int64)
      integers.push_back(number->visit([](auto value) { return static_cast<std::int64_t>(value); }));
  }
  return integers.size() == floats.size() ? Attribute(std::move(integers)) : Attribute(std::move(floats));
}

/// A value of no known kind becomes its `repr`, which the op refuses with what it expected.
Attribute attribute_from(nb::handle value) {
  if (const auto number = as_number(value)) return *number;
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (nb::hasattr(value, "tolist") && !value.is_type()) return attribute_from(value.attr("tolist")());
  if (const auto list = PySequence_Check(value.ptr()) != 0 ? list_from(value) : std::nullopt) return *list;
  return nb::repr(value).c_str();
}

/// Sorts the arguments of one call into inputs, options, `out` and `device`, as `python_signature` declares them.
struct Parameters {
  Parameters(const OpInfo& called, const nb::tuple& positional, const nb::dict& keywords)
      : op(called), inputs(op.inputs.size(), nb::none()) {
    auto option = op.options.begin();
    for (std::size_t i = 0; i < positional.size(); ++i) {
      if (i < inputs.size()) {
        inputs[i] = positional[i];
        continue;
      }
      option = std::ranges::find_if(option, op.options.end(), &OptionInfo::required);
      if (option == op.options.end() || !takes_options_by_position(op)) {
        throw ArgumentError("takes at most " + std::to_string(i) + (i == 1 ? " argument" : " arguments") +
                            " by position, got " + std::to_string(positional.size()) + "; name the others, as in " +
                            signature(op));
      }
      set_option((option++)->name, positional[i]);
    }
    for (const auto [key, value] : keywords) {
      const auto name = nb::cast<std::string_view>(key);
      const auto input =
          static_cast<std::size_t>(std::ranges::find(op.inputs, name, &InputInfo::name) - op.inputs.begin());
      if (name == "out") out = value;
      else if (name == "device") device = value;
      else if (input == inputs.size()) set_option(name, value);
      else if (input >= positional.size()) inputs[input] = value;
      else throw ArgumentError("'" + std::string(name) + "' must be given once, got it by position and by name");
    }
  }

  void set_option(std::string_view name, nb::handle value) {
    const auto option = std::ranges::find(op.options, name, &OptionInfo::name);
    const bool is_known = option != op.options.end();
    // NumPy's `sort(x, axis=None)` flattens, so None stands for a default only where the signature says so.
    if (value.is_none() && is_known && defaults_to_none(*option)) return;
    const bool is_dtype = is_known && is_of<DType>(*option) && !value.is_none();
    attributes.push_back({std::string(name), is_dtype ? dtype_from(value) : attribute_from(value)});
  }

  const OpInfo& op;
  std::vector<nb::handle> inputs;
  Attributes attributes;
  nb::handle out = nb::none(), device = nb::none();
};

nb::object packed(const OpInfo& op, nb::handle result_class, const nb::list& results) {
  if (op.output_repeats) return results;
  return op.outputs.size() == 1 ? nb::object(results[0]) : result_class(*results);
}

nb::object run(const Parameters& given, nb::handle result_class) {
  const OpInfo& op = given.op;
  // Lists are copied, since another thread may change them while the GIL is released.
  nb::tuple repeated, outputs;
  Operands operands(given.device);
  std::vector<Argument> arguments;
  arguments.reserve(op.inputs.size());
  for (std::size_t i = 0; i < op.inputs.size(); ++i) {
    if (op.inputs[i].count != InputCount::one_or_more) {
      arguments.push_back(operands.argument(given.inputs[i]));
    } else if (is_list(given.inputs[i])) {
      repeated = nb::tuple(given.inputs[i]);
      for (const nb::handle each : repeated) arguments.push_back(operands.argument(each));
    } else {
      throw ArgumentError("'" + op.inputs[i].name + "' must be a list of arrays, got " + class_name(given.inputs[i]));
    }
  }
  Call call;
  if (!given.out.is_none()) {
    outputs = is_list(given.out) ? nb::tuple(given.out) : nb::make_tuple(given.out);
    for (const nb::handle each : outputs) call.out.push_back(operands.output(each));
  }

  Arrays arrays = operands.run([&] { return execute(op.name, arguments, given.attributes, call); });
  if (!call.out.empty()) return packed(op, result_class, nb::list(outputs));
  if (op.outputs.size() == 1 && !op.output_repeats) return operands.result(std::move(arrays[0]));
  nb::list results;
  for (NDArray& array : arrays) results.append(operands.result(std::move(array)));
  return packed(op, result_class, results);
}

}  // namespace

nb::object call_op(const OpInfo& op, nb::handle result_class, const nb::tuple& positional,
                   const nb::dict& keywords) try {
  return run(Parameters(op, positional, keywords), result_class);
} catch (Error& error) {
  if (error.op().empty()) error.set_op(op.name);
  throw;
}

void bind_ops(nb::module_& module) {
  const nb::object named_tuple = nb::module_::import_("collections").attr("namedtuple");
  for (const std::string& name : list_ops()) {
    const OpInfo& op = describe(name);
    nb::object result_class;
    if (op.outputs.size() > 1) {
      result_class = named_tuple(result_class_name(op), op.outputs, nb::arg("module") = module.attr("__name__"));
      module.attr(result_class_name(op).c_str()) = result_class;
    }
    module.def(
        name.c_str(),
        [&op, result_class](const nb::args& positional, const nb::kwargs& keywords) {
          return call_op(op, result_class, positional, keywords);
        },
        nb::sig(python_signature(op).c_str()), python_doc(op).c_str());
  }
  module.def("list_ops", list_ops, "The names of the ops, sorted, without their synonyms.");
  module.def(
      "op_name", [](std::string_view name) { return describe(name).name; }, nb::arg("name"),
      "The name of the op that a synonym, such as 'sum', stands for.");
}

}  // namespace ndops::python
