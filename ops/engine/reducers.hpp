// The parts from which families build reducers.
#pragma once

#include "ops/element/arithmetic.hpp"

namespace ndops::detail::reducers {

/// The type in which a backend sums floats of type T, and their squares. It must hold those without overflow or
/// underflow, which float32 does only for float16. The CPU's long runs need float64 for its digits too.
template <class T>
using OnGpu = std::conditional_t<std::same_as<T, float16>, float, double>;
template <class T>
using OnCpu = double;

/// Stores in a dtype that is chosen at run time, which keeps it out of the reducers' types.
template <class Real>
NDOPS_HOST_DEVICE void store_float(DType dtype, void* out, std::int64_t offset, Real value) {
  if (dtype == DType::float32) static_cast<float*>(out)[offset] = convert<float>(value);
  else if (dtype == DType::float64) static_cast<double*>(out)[offset] = value;
  else if (dtype == DType::float16) static_cast<float16*>(out)[offset] = convert<float16>(value);
  else if (dtype == DType::bfloat16) static_cast<bfloat16*>(out)[offset] = convert<bfloat16>(value);
}

NDOPS_HOST_DEVICE void store_integer(DType dtype, void* out, std::int64_t offset, std::uint64_t value) {
  if (size_of(dtype) == 8) static_cast<std::uint64_t*>(out)[offset] = value;
  else if (size_of(dtype) == 4) static_cast<std::uint32_t*>(out)[offset] = static_cast<std::uint32_t>(value);
  else if (size_of(dtype) == 2) static_cast<std::uint16_t*>(out)[offset] = static_cast<std::uint16_t>(value);
  else
    static_cast<std::uint8_t*>(out)[offset] = dtype == DType::boolean ? value != 0 : static_cast<std::uint8_t>(value);
}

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
