#include "src/interop/op_json.hpp"

#include <nlohmann/json.hpp>

namespace ndops::detail {

using nlohmann::json;

std::string to_json(const std::vector<std::string>& names) { return json(names).dump(); }

std::string to_json(const OpInfo& op) {
  json inputs = json::array(), options = json::array();
  for (const InputInfo& input : op.inputs) {
    json dtypes = json::array();
    for (const DType dtype : kDTypes) {
      if (input.dtypes.contains(dtype)) dtypes.push_back(to_string(dtype));
    }
    const char* count = std::array{"one", "optional", "one_or_more"}[static_cast<int>(input.count)];
    inputs.push_back({{"name", input.name}, {"dtypes", dtypes}, {"count", count}});
  }
  for (const OptionInfo& option : op.options) {
    options.push_back({{"name", option.name},
                       {"type", option.type},
                       {"doc", option.doc},
                       {"choices", option.choices},
                       {"required", option.required},
                       {"default", option.default_value.empty() ? json() : json(option.default_value)}});
  }
  return json{{"name", op.name},
              {"synonyms", op.synonyms},
              {"doc", op.doc},
              {"inputs", inputs},
              {"outputs", op.outputs},
              {"options", options},
              {"needs_out", op.needs_out},
              {"output_repeats", op.output_repeats},
              {"waits", op.waits}}
      .dump();
}

}  // namespace ndops::detail
