// What the elementwise family's declarations ask of a backend.
#pragma once

#include "ops/elementwise/arithmetic.hpp"
#include "ops/elementwise/logic.hpp"
#include "ops/elementwise/maths.hpp"
#include "ops/engine/backend.hpp"

namespace ndops::detail::elementwise {

/// The inputs broadcast to `out`, and have the dtype that the functor works in. Those that it lacks are null.
struct MapJob {
  const Operand& out;
  std::array<const Operand*, 3> inputs;
};

}  // namespace ndops::detail::elementwise

namespace ndops::detail::helpers {

/// Applies a functor at each position. Each list of functors compiles in a file of its own name.
void apply(Cpu launch, const elementwise::Arithmetic& functor, const elementwise::MapJob& job);
void apply(Cpu launch, const elementwise::Logic& functor, const elementwise::MapJob& job);
void apply(Cpu launch, const elementwise::Maths& functor, const elementwise::MapJob& job);
void apply(Cuda launch, const elementwise::Arithmetic& functor, const elementwise::MapJob& job);
void apply(Cuda launch, const elementwise::Logic& functor, const elementwise::MapJob& job);
void apply(Cuda launch, const elementwise::Maths& functor, const elementwise::MapJob& job);

}  // namespace ndops::detail::helpers
