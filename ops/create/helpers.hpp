// What the create family's declarations ask of a backend.
#pragma once

#include <cmath>

#include "ops/element/arithmetic.hpp"
#include "ops/element/storage_switch.hpp"
#include "ops/engine/backend.hpp"
#include "ops/engine/position.hpp"

namespace ndops::detail {

/// first + floor(position * (step + remainder / gaps)), modulo 2^64.
struct IntegerSteps {
  NDOPS_HOST_DEVICE std::uint64_t at(std::int64_t position) const {
    const std::uint64_t whole = first + position * step;
    return remainder == 0
               ? whole
               : whole + static_cast<std::uint64_t>(static_cast<unsigned __int128>(position) * remainder / gaps);
  }

  std::uint64_t first = 0, step = 0, remainder = 0, gaps = 1;
};

/// first + position * (step + remainder / gaps). The remainder is what the rounded step misses over all the gaps.
/// Adding it back makes a symmetric range pass through 0, and lets a step be smaller than any double.
struct FloatSteps {
  NDOPS_HOST_DEVICE double at(std::int64_t position) const {
    if (position == 0) return first;
    if (position == gaps) return last;
    const auto count = static_cast<double>(position);
    const double value = std::fma(count, step, scale == 1 ? first : first / 2);
    return scale * (remainder == 0 ? value : value + remainder * count / static_cast<double>(gaps));
  }

  double first = 0, step = 0, remainder = 0;
  /// The number at position `gaps`, if there is such a position.
  double last = 0;
  std::int64_t gaps = -1;
  /// 2 if the step and the remainder are halved, because the whole span would overflow.
  double scale = 1;
};

/// Evenly spaced numbers.
struct Steps {
  template <class T>
  NDOPS_HOST_DEVICE T at(std::int64_t position) const {
    if constexpr (Floating<T>) return convert<T>(floats.at(position));
    else return is_exact ? static_cast<T>(integers.at(position)) : convert<T>(std::floor(floats.at(position)));
  }

  FloatSteps floats{};
  /// Whether an integer dtype takes `integers`.
  bool is_exact = false;
  IntegerSteps integers{};
};

template <class T>
struct StepAt {
  NDOPS_HOST_DEVICE T operator()(Position position) const { return steps.at<T>(position.offset); }
  Steps steps;
};

namespace helpers {

void write_steps(Cpu launch, const Operand& out, const Steps& steps);
void write_steps(Cuda launch, const Operand& out, const Steps& steps);

}  // namespace helpers
}  // namespace ndops::detail
