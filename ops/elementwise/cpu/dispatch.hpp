// Runs a functor through the CPU's map engine.
#pragma once

#include "ops/elementwise/dispatch.hpp"
#include "ops/engine/cpu/map.hpp"

namespace ndops::detail::elementwise {

/// The CPU's engine widens 16-bit floats by the tile, so they share the loops of `float`.
template <class Out, class... In, class F>
  requires(HalfFloat<In> && ...)
void map(Cpu launch, OnWidened<F, Out> f, const Operand& out, const auto&... in) {
  map<Widened<Out>, Widened<In>...>(launch, OnWidened<F, Widened<Out>>{f.functor}, out, in...);
}

}  // namespace ndops::detail::elementwise
