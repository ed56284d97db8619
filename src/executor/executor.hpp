#pragma once

#include <ndops/op.hpp>

#include "src/executor/trace.hpp"

namespace ndops::detail {

/// `run`, for a call that a fused function put off. The caller has paused that function.
void run_deferred(const ErasedOp& op, Arguments inputs, const void* options, const Call& call, const FusionNote& note);

}  // namespace ndops::detail
