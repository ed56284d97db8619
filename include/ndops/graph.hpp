#pragma once

#include <functional>
#include <memory>
#include <ndops/call.hpp>

namespace NDOPS_API ndops {

/// Some op calls, recorded once and then replayed. On a GPU a replay is one launch of a CUDA graph.
///
/// It keeps every array and all the scratch that the ops use. To run them on new data, write that into the same arrays.
class Graph {
 public:
  using Work = std::function<Arrays()>;

  /// Calls `work`, once, to record its ops, which do not run yet. They, and any kernels of the caller's, must use
  /// `Context::current()`, which stands for `context` meanwhile. Throws CaptureError for what a graph cannot hold.
  explicit Graph(Work work, const Context& context = Context::current());
  Graph(Graph&&) noexcept;
  Graph& operator=(Graph&&) noexcept;
  ~Graph();

  /// Runs the ops on what their inputs now hold, and returns `work`'s results, which the next replay may overwrite.
  const Arrays& replay();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace NDOPS_API ndops
