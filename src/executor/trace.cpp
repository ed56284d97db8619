#include "src/executor/trace.hpp"

#include <chrono>

#include "shape/fail.hpp"
#include "src/runtime/context_state.hpp"
#include "src/runtime/scope_stack.hpp"

namespace ndops {

using namespace detail;

namespace {

using Listeners = detail::ScopeStack<TraceScope::Listener>;

thread_local int current_depth = 0;

/// Calls `f` with a variable set to `value`.
template <class T, class F>
auto with_value(T& variable, std::type_identity_t<T> value, const F& f) {
  struct Restorer {
    ~Restorer() { variable = old; }
    T& variable;
    T old;
  } const restorer{variable, std::exchange(variable, value)};
  return f();
}

}  // namespace

TraceScope::TraceScope(Listener listener) : entry_(Listeners::begin(std::move(listener))) {}
TraceScope::~TraceScope() { Listeners::end(entry_); }

bool detail::is_tracing() {
  const TraceScope::Listener* listener = Listeners::innermost();
  return listener != nullptr && *listener;
}

Arrays detail::run_traced(std::string_view op, std::span<const NDArray> inputs, const Context& context,
                          const FusionNote& note, const std::function<Arrays()>& run) {
  const auto time_when_idle = [&] {
    if (context.state().stream && !is_capturing(context.state())) context.state().stream->wait(kLatest);
    return std::chrono::steady_clock::now();
  };
  const auto start = time_when_idle();
  Arrays outputs = with_value(current_depth, current_depth + 1, run);
  const std::chrono::duration<double> time = time_when_idle() - start;

  if (!is_tracing()) return outputs;  // the op ended the scope
  const TraceScope::Listener& listener = *Listeners::innermost();
  const TraceScope quiet(nullptr);
  listener({op, inputs, outputs, context.device(), time.count(), current_depth, note.ops, note.ended_by});
  return outputs;
}

std::string to_string(const TraceEvent& event) {
  const auto summary = [](const NDArray& array) { return text("{} {}", array.dtype(), array.shape()); };
  return text("{:{}}{}{}({}) -> {} on {} in {:.3f} ms{}", "", 2 * event.depth, event.op,
              event.fused_ops.empty() ? "" : text("[{}]", joined(event.fused_ops)), joined(event.inputs, summary),
              joined(event.outputs, summary), to_string(event.device), event.seconds * 1e3,
              event.ended_by.empty() ? "" : text(", ended by {}", event.ended_by));
}

}  // namespace ndops
