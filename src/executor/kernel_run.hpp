#pragma once

#include "src/executor/inputs.hpp"

namespace ndops::detail {

/// Throws CaptureError if the context is being captured or recorded.
void check_may_wait(const ContextState& context);

/// Infers a kernel op's outputs, brings its operands to the device, and calls its helper there.
Arrays run_kernel(const ErasedOp& op, const Inputs& inputs, const void* options, const Arrays& supplied,
                  const Context& context);

}  // namespace ndops::detail
