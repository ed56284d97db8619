#include "src/cli/commands.hpp"

#include <iostream>
#include <ndops/ndops.hpp>
#include <set>

#include "shape/fail.hpp"
#include "src/cli/files.hpp"
#include "src/registry/outputs.hpp"

namespace ndops::cli {
namespace {

void print(std::string_view name, const NDArray& array) {
  std::cout << text("{}: {} {}\n", name, array.dtype(), array.shape()) << array << '\n';
}

/// Whether an argument is `name=value`, and not a file such as `runs/lr=0.1/x.npy`.
bool is_attribute(const std::string& argument) {
  const std::size_t equals = argument.find('=');
  std::error_code unreadable;
  return equals != std::string::npos && argument.find_first_of("/.") > equals &&
         !std::filesystem::is_regular_file(argument, unreadable);
}

void check_output_files(const OpInfo& op, const std::vector<std::string>& files, std::size_t outputs) {
  if (!files.empty() && files.size() != outputs && !(files.size() == 1 && is_archive(files[0]))) {
    fail<ArgumentError>("{}: needs one -o for each output ({}: {}), or one .npz or .safetensors, got {}", op.name,
                        outputs, joined(op.outputs, std::identity()), files.size());
  }
  std::set<std::filesystem::path> seen;
  for (const std::string& file : files) {
    std::error_code unresolved;
    const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(file, unresolved), unresolved);
    if (!unresolved && !seen.insert(path).second && !std::filesystem::is_character_file(path)) {
      fail<ArgumentError>("{}: each -o must name a different file, got '{}' twice", op.name, file);
    }
  }
}

}  // namespace

void run(const RunRequest& request) {
  const OpInfo& op = ndops::describe(request.op);
  const Context context = request.device.empty() ? Context::current() : Context(Device::parse(request.device));
  Call call{.context = context};

  Arrays inputs;
  Attributes attributes;
  for (const std::string& argument : request.arguments) {
    if (is_attribute(argument)) attributes.push_back(NamedAttribute::parse(argument));
    else inputs.push_back(load_one(argument, request.loading));
  }
  // An op that writes an existing array takes it as one more file, after its inputs.
  if (op.needs_out) {
    if (inputs.size() != op.inputs.size() + 1) {
      fail<ArgumentError>("{}: takes {} files, the last being the array to write over, got {}", op.name,
                          op.inputs.size() + 1, inputs.size());
    }
    call.out = {inputs.back()};
    inputs.pop_back();
  }

  std::optional<TraceScope> trace;
  if (request.trace) trace.emplace([](const TraceEvent& event) { std::cerr << to_string(event) << '\n'; });
  const Arrays results = execute(op.name, inputs, attributes, call);
  trace.reset();
  context.synchronize();  // an index out of range shows only now

  check_output_files(op, request.outputs, results.size());
  std::vector<std::string> names(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) names[i] = detail::output_name(op, i);
  if (!request.outputs.empty()) return save_all(request.outputs, names, results, request.compress);
  for (std::size_t i = 0; i < results.size(); ++i) print(names[i], results[i]);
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
    std::cout << text("  {:<12} {}{}. {}\n", option.name, option.type, option.required ? ", required" : "", option.doc);
  }
  if (!info.synonyms.empty()) std::cout << "\nAlso called: " << joined(info.synonyms, std::identity()) << '\n';
}

void show(const std::string& file, const LoadOptions& loading) {
  for (const auto& [name, array] : load_all(file, loading)) print(name, array);
}

}  // namespace ndops::cli
