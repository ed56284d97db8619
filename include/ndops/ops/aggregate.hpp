// The option that says what becomes of a ragged row, a group or a window.
#pragma once

#include <ndops/api.h>

#include <array>
#include <cstdint>

namespace NDOPS_API ndops {

/// Each gives the dtype that the `reduce_` op of its name does.
enum class Aggregate : std::uint8_t { sum, prod, min, max, mean, variance, stdev };
/// Their names, as attributes spell them.
constexpr auto option_names(Aggregate /*any*/) {
  return std::array{"sum", "prod", "min", "max", "mean", "variance", "stdev"};
}

}  // namespace NDOPS_API ndops
