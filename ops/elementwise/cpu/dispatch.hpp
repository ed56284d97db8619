#pragma once

#include "ops/common/cpu/map.hpp"
#include "ops/elementwise/dispatch.hpp"

namespace ndops::elementwise {

/// The CPU's engine widens 16-bit floats by the tile, so they share the loops of `float`.
template <class Out, class... In, class F>
  requires(HalfFloat<In> && ...)
void map(Cpu on, OnWidened<F, Out> f, const Operand& out, const std::same_as<Operand> auto&... in) {
  map<Widened<Out>, Widened<In>...>(on, OnWidened<F, Widened<Out>>{f.functor}, out, in...);
}

}  // namespace ndops::elementwise
