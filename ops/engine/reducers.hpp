// The parts from which families build reducers.
#pragma once

#include "ops/element/access.hpp"

namespace ndops::detail::reducers {

/// The type in which a backend sums floats of type T, and their squares. It must hold those without overflow or
/// underflow, which float32 does only for float16. The CPU's long runs need float64 for its digits too.
template <class T>
using OnGpu = std::conditional_t<std::same_as<T, float16>, float, double>;
template <class T>
using OnCpu = double;

/// The reducer that combines `lift(value)`s with Base.
template <class T, class Base, class Lift>
struct Lifted : Base {
  using Value = T;
  using Merger = Base;
  using Partial = typename Base::State;
  static constexpr bool kWantsPositions = false;

  NDOPS_HOST_DEVICE Partial start() const { return this->identity(); }
  NDOPS_HOST_DEVICE void add(Partial& total, T value, int) const { total = this->combine(total, lift(value)); }
  NDOPS_HOST_DEVICE static Partial finish(Partial total, std::int64_t, std::int64_t) { return total; }

  Lift lift;
};

}  // namespace ndops::detail::reducers
