#include "src/registry/registry.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <ranges>
#include <shared_mutex>
#include <unordered_map>

#include "shape/fail.hpp"
#include "shape/suggest.hpp"
#include "src/registry/declaration.hpp"
#include "src/runtime/fork.hpp"

namespace ndops {

using namespace detail;

namespace {

/// What other libraries call some ops. Unlike a synonym, such a name stays free for an op of the user's.
constexpr std::pair<std::string_view, std::string_view> kNicknames[] = {{"sum", "reduce_sum"},
                                                                        {"prod", "reduce_prod"},
                                                                        {"mean", "reduce_mean"},
                                                                        {"min", "reduce_min"},
                                                                        {"amin", "reduce_min"},
                                                                        {"max", "reduce_max"},
                                                                        {"amax", "reduce_max"},
                                                                        {"any", "reduce_any"},
                                                                        {"all", "reduce_all"},
                                                                        {"var", "reduce_variance"},
                                                                        {"variance", "reduce_variance"},
                                                                        {"std", "reduce_stdev"},
                                                                        {"stdev", "reduce_stdev"},
                                                                        {"logsumexp", "reduce_logsumexp"},
                                                                        {"topk", "top_k"},
                                                                        {"concatenate", "concat"},
                                                                        {"cat", "concat"},
                                                                        {"clamp", "clip"},
                                                                        {"sub", "subtract"},
                                                                        {"mul", "multiply"},
                                                                        {"div", "divide"},
                                                                        {"power", "pow"},
                                                                        {"argwhere", "nonzero"}};

class Registry {
 public:
  static Registry& instance() {
    static auto* const kRegistry = new Registry;  // never destroyed: globals may run ops as the process exits
    return *kRegistry;
  }

  void add(const ErasedOp& op) {
    std::vector<std::string_view> names(op.info.synonyms.begin(), op.info.synonyms.end());
    names.insert(names.begin(), op.info.name);
    const std::unique_lock lock(mutex_);
    for (const std::string_view name : names) {
      if (const auto taken = ops_.find(name); taken != ops_.end()) {
        fail<ArgumentError>("cannot register '{}': the name is taken by the op '{}'", name, taken->second->info.name);
      }
    }
    for (const std::string_view name : names) ops_.emplace(name, &op);
  }

  const ErasedOp& find(std::string_view name) const {
    const std::shared_lock lock(mutex_);
    if (const auto found = ops_.find(name); found != ops_.end()) return *found->second;
    std::vector<std::string_view> known;
    for (const auto& [nickname, real_name] : kNicknames) {
      if (nickname == name) return *ops_.at(real_name);
      known.push_back(nickname);
    }
    for (const auto& entry : ops_) known.push_back(entry.first);
    fail<ArgumentError>("unknown op '{}'{}", name, detail::did_you_mean(name, known));
  }

  std::vector<std::string> names() const {
    const std::shared_lock lock(mutex_);
    std::vector<std::string> names;
    for (const auto& [name, op] : ops_) {
      if (name == op->info.name) names.emplace_back(name);
    }
    std::ranges::sort(names);
    return names;
  }

 private:
  Registry() {
    for (const AnyOp& op : detail::builtin_ops()) add(op.erased());
  }

  std::shared_mutex& mutex_ = detail::fork_safe_mutex<Registry, std::shared_mutex>();
  std::unordered_map<std::string_view, const ErasedOp*> ops_;
};

}  // namespace

const ErasedOp& detail::keep(ErasedOp op) {
  for (const ErasedOption& option : op.options) op.info.options.push_back(option.info);
  check_declaration(op);
  static auto* const kKept = new std::deque<ErasedOp>;
  const std::scoped_lock lock(fork_safe_mutex<ErasedOp, std::mutex>());
  return kKept->emplace_back(std::move(op));
}

const ErasedOp& detail::find_op(std::string_view name) { return Registry::instance().find(name); }

void register_op(const AnyOp& op) { Registry::instance().add(op.erased()); }

std::vector<std::string> list_ops() { return Registry::instance().names(); }

const OpInfo& describe(std::string_view op) { return detail::find_op(op).info; }

Arrays execute(std::string_view op, Arguments inputs, const Attributes& attributes, const Call& call) {
  const ErasedOp& found = detail::find_op(op);
  return found.run_by_name(found, inputs, attributes, call);
}

std::string to_string(DTypeSet dtypes) {
  const bool has_reals = (dtypes | DTypeSet::reals()) == dtypes;
  std::vector<std::string_view> members;
  if (has_reals) members.emplace_back("the real dtypes");
  for (const DType dtype : kDTypes) {
    if (dtypes.contains(dtype) && !(has_reals && is_real(dtype))) members.push_back(to_string(dtype));
  }
  return joined(members);
}

std::string signature(const OpInfo& op) {
  const std::string options = joined(op.options, [](const OptionInfo& option) {
    return option.default_value.empty() ? option.name : option.name + '=' + option.default_value;
  });
  const std::string inputs = joined(op.inputs, [](const InputInfo& input) {
    return input.name + (input.count == InputCount::optional      ? "?"
                         : input.count == InputCount::one_or_more ? "..."
                                                                  : "");
  });
  return text("{}({}{}{}) -> {}{}", op.name, inputs, options.empty() ? "" : "; ", options, joined(op.outputs),
              op.output_repeats ? "..." : "");
}

}  // namespace ndops
