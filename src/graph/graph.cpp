#include <ndops/graph.hpp>

#include "shape/fail.hpp"
#include "src/graph/recording.hpp"

namespace ndops {

using namespace detail;

struct Graph::State {
  /// It is kept for what it captured, which may own memory that the ops use.
  Work work;
  std::shared_ptr<detail::Recording> recording;
  Arrays results{};
};

Graph::Graph(Work work, const Context& context)
    : state_(std::make_unique<State>(State{std::move(work), std::make_shared<detail::Recording>(context)})) {
  if (!state_->work) fail<ArgumentError>("Graph: 'work' must be a function, got an empty one");
  state_->recording->record([&] { state_->results = state_->work(); });
}

Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;
Graph::~Graph() = default;

const Arrays& Graph::replay() {
  if (!state_) fail<ArgumentError>("a Graph cannot be used after it has been moved from");
  state_->recording->replay();
  return state_->results;
}

}  // namespace ndops
