#pragma once

#include <cmath>

#include "ops/common/arithmetic.hpp"
#include "ops/common/backend.hpp"
#include "ops/common/position.hpp"
#include "ops/common/storage_switch.hpp"

namespace ndops {

/// Evenly spaced numbers: exact integers, or floats whose last may be pinned.
struct Steps {
  bool exact;
  std::uint64_t first_integer, integer_step;
  double first, step, last;
  std::int64_t last_position;

  template <class T>
  NDOPS_HOST_DEVICE T at(std::int64_t position) const {
    if constexpr (!Floating<T>) {
      if (exact) return static_cast<T>(first_integer + position * integer_step);
    }
    const double value = position == last_position ? last : std::fma(static_cast<double>(position), step, first);
    return convert<T>(Floating<T> ? value : std::floor(value));
  }
};

template <class T>
struct StepAt {
  NDOPS_HOST_DEVICE T operator()(Position position) const { return steps.at<T>(position.offset); }
  Steps steps;
};

namespace helpers {

void write_steps(Cpu on, const Operand& out, const Steps& steps);
void write_steps(Cuda on, const Operand& out, const Steps& steps);

}  // namespace helpers
}  // namespace ndops
