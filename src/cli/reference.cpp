// The op reference, as Markdown. docs/ops.md is this, and a test keeps it so.
#include <iostream>
#include <ndops/registry.hpp>

#include "shape/fail.hpp"
#include "src/cli/commands.hpp"

namespace ndops::cli {

using namespace detail;

void reference() {
  std::cout
      << "# Ops\n\n"
         "`ndops reference` writes this page from the registry. A signature reads `op(inputs; options) -> outputs`;"
         "\n`?` marks an optional input, and `...` any number of arrays. [Semantics](semantics.md) has the rules "
         "that all ops share.\n";
  for (const std::string& name : list_ops()) {
    const OpInfo& op = ndops::describe(name);
    std::cout << text("\n## {}\n\n`{}`\n\n{}", name, signature(op), op.doc);
    const auto code = [](const std::string& word) { return text("`{}`", word); };
    std::cout << (op.synonyms.empty() ? "\n" : text(" Also called {}.\n", joined(op.synonyms, code)));

    std::string notes;
    for (const InputInfo& input : op.inputs) {
      if (input.dtypes != DTypeSet::reals()) notes += text("- `{}`: {}.\n", input.name, to_string(input.dtypes));
    }
    for (const OptionInfo& option : op.options) {
      notes += text("- `{}`: {}{}. {}\n", option.name, accepted_values(option), option.required ? ", required" : "",
                    option.doc);
    }
    if (!notes.empty()) std::cout << '\n' << notes;
  }
}

}  // namespace ndops::cli
