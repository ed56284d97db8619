#pragma once

#include "ops/common/backend.hpp"
#include "ops/elementwise/arithmetic.hpp"
#include "ops/elementwise/logic.hpp"
#include "ops/elementwise/maths.hpp"

namespace ndops::elementwise {

/// The inputs broadcast to `out`, and have the dtype that the functor works in. Those that it lacks are null.
struct MapJob {
  const Operand& out;
  std::array<const Operand*, 3> inputs;
};

}  // namespace ndops::elementwise

namespace ndops::helpers {

/// Applies a functor at each position. Each list of functors compiles in a file of its own name.
void apply(Cpu on, const elementwise::Arithmetic& functor, const elementwise::MapJob& job);
void apply(Cpu on, const elementwise::Logic& functor, const elementwise::MapJob& job);
void apply(Cpu on, const elementwise::Maths& functor, const elementwise::MapJob& job);
void apply(Cuda on, const elementwise::Arithmetic& functor, const elementwise::MapJob& job);
void apply(Cuda on, const elementwise::Logic& functor, const elementwise::MapJob& job);
void apply(Cuda on, const elementwise::Maths& functor, const elementwise::MapJob& job);

}  // namespace ndops::helpers
