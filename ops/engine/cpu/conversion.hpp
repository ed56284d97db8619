// Conversions of dense elements, which the CPU's engines apply a tile at a time.
#pragma once

#include <ndops/launch.hpp>

namespace ndops::detail {

/// Converts dense elements from one type to another.
using Conversion = void (*)(void* to, const void* from, std::int64_t count);

/// An input of `map` that is converted to `dtype` as it loads.
struct CastOperand {
  const Operand& array;
  DType dtype;
};

/// For up to a tile's elements, between two different dtypes. A `to` of 16-bit floats must hold every value of `from`,
/// and comes as floats. Any nonzero byte of a bool is 1. ops/copy defines it.
Conversion conversion_to(DType to, DType from);

}  // namespace ndops::detail
