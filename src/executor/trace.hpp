#pragma once

#include <ndops/call.hpp>
#include <ndops/trace.hpp>

namespace ndops::detail {

bool is_tracing();

/// Calls `run`, and reports it to this thread's listener.
Arrays run_traced(std::string_view op, std::span<const NDArray> inputs, const Context& context,
                  const std::function<Arrays()>& run);

}  // namespace ndops::detail
