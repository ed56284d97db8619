#pragma once

#include <ndops/call.hpp>
#include <ndops/trace.hpp>

namespace ndops::detail {

bool is_tracing();

/// What a trace says of a kernel that a fused function put off: see TraceEvent.
struct FusionNote {
  std::span<const std::string_view> ops;
  std::string_view ended_by;
};

/// Calls `run`, and reports it to this thread's listener.
Arrays run_traced(std::string_view op, std::span<const NDArray> inputs, const Context& context, const FusionNote& note,
                  const std::function<Arrays()>& run);

}  // namespace ndops::detail
