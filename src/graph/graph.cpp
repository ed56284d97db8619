#include <ndops/graph.hpp>

#include "shape/fail.hpp"
#include "src/graph/recording.hpp"

namespace ndops {

using detail::Access;
using detail::Recording;

struct Graph::State {
  Context context;
  Work work;
  Arrays results{};
  std::vector<Recording::Use> uses{};
  /// Null on the CPU.
  std::unique_ptr<detail::Executable> executable{};
};

Graph::Graph(Work work, const Context& context) : state_(std::make_unique<State>(State{context, std::move(work)})) {
  if (!state_->work) fail<ArgumentError>("Graph: 'work' must be a function, got an empty one");
  if (!context.device().is_cuda()) return;
  const auto recording = std::make_shared<Recording>(context);
  state_->executable = recording->record([&] { state_->results = state_->work(); });
  state_->uses = recording->take_uses();
}

Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;
Graph::~Graph() = default;

const Arrays& Graph::replay() {
  if (!state_) fail<ArgumentError>("a Graph cannot be used after it has been moved from");
  auto& [context, work, results, uses, executable] = *state_;
  if (!executable) {
    const ContextScope scope(context);
    return results = work();
  }

  const detail::WorkOn scope(context);
  for (const auto& [buffer, access] : uses) {
    if (buffer->needs_staging(context)) fail<AccessError>("a Graph cannot use an array that is exported on the host");
    buffer->acquire(context, access);
  }
  executable->launch(context.stream());
  for (const auto& [buffer, access] : uses) {
    if (access != Access::read) buffer->finish_write(context);
  }
  return results;
}

}  // namespace ndops
