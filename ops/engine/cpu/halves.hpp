// Converts runs of 16-bit floats to float32 and back.
#pragma once

#include <ndops/dtype.hpp>

namespace ndops::detail {

/// Converts dense elements from one type to another.
using Conversion = void (*)(void* to, const void* from, std::int64_t count);

/// Between a 16-bit float and `float`. Null for any other dtype.
Conversion widening_of(DType dtype);
Conversion narrowing_to(DType dtype);

}  // namespace ndops::detail
