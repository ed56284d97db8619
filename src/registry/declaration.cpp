#include "src/registry/declaration.hpp"

#include <algorithm>
#include <set>

#include "shape/fail.hpp"

namespace ndops::detail {
namespace {

void require(bool holds, const OpInfo& op, std::string_view rule) {
  if (!holds) fail<ArgumentError>("the op '{}' {}", op.name, rule);
}

template <class Items, class NameOf = std::identity>
void check_names(const OpInfo& op, const char* what, const Items& items, NameOf name_of = {}) {
  std::set<std::string_view> seen;
  for (const auto& item : items) {
    const std::string& name = std::invoke(name_of, item);
    if (name.empty()) fail<ArgumentError>("the op '{}' must give each {} a name", op.name, what);
    if (!seen.insert(name).second) fail<ArgumentError>("the op '{}' has the {} '{}' twice", op.name, what, name);
  }
}

void check_inputs(const OpInfo& op) {
  check_names(op, "input", op.inputs, &InputInfo::name);
  for (const InputInfo& input : op.inputs) {
    require(input.dtypes != DTypeSet{}, op, "must accept some dtype for each input");
    require(input.count != InputCount::one_or_more || &input == &op.inputs.back(), op,
            "may take any number of arrays only for its last input");
  }
}

void check_kind(const ErasedOp& op) {
  const bool has_helper = op.cpu || op.cuda;
  const bool is_kernel = op.infer && has_helper, is_view = op.view != nullptr, is_composition = op.compose != nullptr;
  require(std::ranges::count(std::array{is_kernel, is_view, is_composition}, true) == 1 &&
              has_helper == (op.infer != nullptr),
          op.info, "must have one of: 'infer' and a helper, 'view', 'compose'");
  const OpInfo& info = op.info;
  require(!is_view || (info.inputs.size() == 1 && info.inputs[0].count == InputCount::one && info.outputs.size() == 1),
          info, "is a view, so it must have one input and one output");
  require(!info.output_repeats || ((is_composition || info.needs_out) && info.outputs.size() == 1), info,
          "has 'output_repeats', which needs one output, and 'compose' or 'needs_out'");
}

}  // namespace

void check_declaration(const ErasedOp& op) {
  const OpInfo& info = op.info;
  if (info.name.empty()) fail<ArgumentError>("an op's declaration must have a name");
  check_kind(op);
  check_inputs(info);
  require(!info.outputs.empty(), info, "must name its outputs");
  check_names(info, "output", info.outputs);
  check_names(info, "synonym", info.synonyms);
  check_names(info, "option", info.options, &OptionInfo::name);
  for (const OptionInfo& option : info.options) {
    require(option.name.find('=') == std::string::npos, info,
            "has an option with '=' in its name, which no text could set");
    check_names(info, "choice", option.choices);
  }
}

}  // namespace ndops::detail
