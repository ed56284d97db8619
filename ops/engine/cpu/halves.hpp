// Converts runs of 16-bit floats to float32 and back.
#pragma once

#include "ops/engine/cpu/conversion.hpp"

namespace ndops::detail {

/// Between a 16-bit float and `float`. Null for any other dtype.
Conversion widening_of(DType dtype);
Conversion narrowing_to(DType dtype);

}  // namespace ndops::detail
