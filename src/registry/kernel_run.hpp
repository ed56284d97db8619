#pragma once

#include <ndops/op.hpp>

namespace ndops::detail {

/// Infers a kernel op's outputs, brings its operands to the device, and calls its helper there.
Arrays run_kernel(const ErasedOp& op, InputList inputs, const void* options, const Arrays& supplied,
                  const Context& context);

}  // namespace ndops::detail
