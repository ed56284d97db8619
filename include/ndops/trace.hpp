#pragma once

#include <functional>
#include <ndops/ndarray.hpp>

namespace NDOPS_API ndops {

/// An op that has run. It refers to the call's arrays, so it is good only until the listener returns.
struct TraceEvent {
  std::string_view op;
  std::span<const NDArray> inputs, outputs;
  Device device;
  /// From the call until its work on the device was done.
  double seconds = 0;
  /// 0 for an op that the program called, 1 for one that such an op called, and so on.
  int depth = 0;
  /// If `op` is "fused": the ops that shared the kernel.
  std::span<const std::string_view> fused_ops{};
  /// For a kernel that `fuse` had put off: the op, or the other event, that it could not wait beyond.
  std::string_view ended_by{};
};

/// "top_k(float32 [2, 3]) -> float32 [2, 1], int64 [2, 1] on cpu in 0.004 ms", indented by its depth.
std::string to_string(const TraceEvent& event);

/// While it lives, each op that this thread completes is reported to `listener`, except those that the listener runs.
/// To time an op on a GPU, it waits for the stream before and after, except during a capture.
class TraceScope {
 public:
  using Listener = std::function<void(const TraceEvent&)>;

  /// Starts to call `listener`.
  explicit TraceScope(Listener listener);
  ~TraceScope();
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;

 private:
  detail::ScopeEntry<Listener>* entry_;
};

}  // namespace NDOPS_API ndops
