#include "src/cli/commands.hpp"

#include <ndops/c_api.h>

#include <deque>
#include <iostream>
#include <ndops/ndops.hpp>

#include "shape/fail.hpp"
#include "src/cli/output_files.hpp"
#include "src/executor/outputs.hpp"

namespace ndops::cli {

using namespace detail;

namespace {

void print(std::string_view name, const NDArray& array) {
  std::cout << text("{}: {} {}\n", name, array.dtype(), array.shape()) << array << '\n';
}

/// Whether an argument is `name=value`, and not a file such as `runs/lr=0.1/x.npy`.
bool is_attribute(const std::string& argument) {
  const std::size_t equals = argument.find('=');
  return equals != std::string::npos && argument.find_first_of("/.:") > equals && !is_file(argument);
}

/// A call's inputs and attributes, as the command line gives them. A file's name is never taken for anything else.
struct Operands {
  Operands(const std::vector<std::string>& arguments, InputFiles& files) {
    for (const std::string& argument : arguments) {
      if (is_attribute(argument)) {
        attributes.push_back(NamedAttribute::parse(argument));
        continue;
      }
      const Attribute literal = Attribute::parse(is_file(argument) ? "file" : argument);
      if (literal.number() != nullptr) inputs.emplace_back(*literal.number());
      else if (literal.word() != nullptr && *literal.word() == "none") inputs.emplace_back();
      else inputs.emplace_back(arrays.emplace_back(files.load_one(argument)));
    }
  }

  std::deque<NDArray> arrays;
  std::vector<Argument> inputs;
  Attributes attributes;
};

/// Prints the text that `find` returns, or why there is none.
template <class Find>
void print_fact(std::string_view label, const Find& find) {
  std::cout << text("{:<15}", label);
  try {
    std::cout << find() << '\n';
  } catch (const Error& error) {
    std::cout << "none: " << error.detail() << '\n';
  }
}

}  // namespace

void run(const RunRequest& request) {
  const OpInfo& op = ndops::describe(request.op);
  const OutputFiles outputs(request.outputs);
  const Context context = request.device.empty() ? Context::current() : Context(Device::parse(request.device));
  Call call{.context = context};

  InputFiles files(request.loading);
  Operands operands(request.arguments, files);
  // An op that writes an existing array takes it as one more file, after its inputs.
  if (op.needs_out) {
    if (operands.inputs.size() != op.inputs.size() + 1 || operands.inputs.back().array() == nullptr) {
      fail<ArgumentError>("{}: takes its inputs, and then a file with the array to start from: {} in all, got {}",
                          op.name, op.inputs.size() + 1, operands.inputs.size());
    }
    call.out = {*operands.inputs.back().array()};
    operands.inputs.pop_back();
  }

  std::optional<TraceScope> trace;
  if (request.trace) trace.emplace([](const TraceEvent& event) { std::cerr << to_string(event) << '\n'; });
  const Arrays results = execute(op.name, operands.inputs, operands.attributes, call);
  trace.reset();
  context.synchronize();  // bad data shows only now

  if (!request.outputs.empty()) return outputs.save(op, results, files, {request.compress});
  for (std::size_t i = 0; i < results.size(); ++i) print(detail::output_name(op, i), results[i]);
}

void list() {
  for (const std::string& name : list_ops()) std::cout << signature(ndops::describe(name)) << '\n';
}

void describe(const std::string& op) {
  const OpInfo& info = ndops::describe(op);
  std::cout << signature(info) << "\n\n" << info.doc << "\n\n";
  for (const InputInfo& input : info.inputs)
    std::cout << text("  {:<12} input: {}\n", input.name, to_string(input.dtypes));
  for (const OptionInfo& option : info.options) {
    std::cout << text("  {:<12} {}{}. {}\n", option.name, accepted_values(option), option.required ? ", required" : "",
                      option.doc);
  }
  if (!info.synonyms.empty()) std::cout << "\nAlso called: " << joined(info.synonyms) << '\n';
}

std::string accepted_values(const OptionInfo& option) {
  const bool is_listed = !option.choices.empty() && option.choices.size() < std::size(kDTypes);
  return is_listed ? text("one of {}", joined(option.choices)) : option.type;
}

bool show(const ShowRequest& request) {
  InputFiles files(request.loading);
  const Source source = files.open(request.file);
  bool is_whole = true;
  for (const std::string& name : source.names) {
    const std::string& label = source.file.format() == Format::npy ? source.label : name;
    try {
      if (!request.list) {
        print(label, files.load(source, name));
        continue;
      }
      const ArrayInfo info = source.file.describe(name);
      std::cout << text("{}: {} {}\n", label, info.dtype, info.shape());
    } catch (const Error& error) {
      std::cerr << error.what() << '\n';
      is_whole = false;
    }
  }
  return is_whole;
}

void info() {
  print_fact("Version", ndops_version);
  print_fact("Default device", [] { return to_string(Context::current().device()); });
  print_fact("cpu", [] { return text("{} threads", cpu_threads()); });
  for (int i = 0; i < std::max(cuda_device_count(), 1); ++i) {
    print_fact(text("cuda:{}", i), [i] { return cuda_device_description(i); });
  }
  print_fact("Architectures", [] { return cuda_architectures().empty() ? "none" : cuda_architectures(); });
  print_fact("Vector target", cpu_vector_target);
  print_fact("BLAS", [] { return std::filesystem::path(cpu_blas()).lexically_normal().string(); });
}

}  // namespace ndops::cli
