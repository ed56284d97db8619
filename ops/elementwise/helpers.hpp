#pragma once

#include "ops/common/backend.hpp"
#include "ops/elementwise/table.hpp"

namespace ndops::helpers {

/// Sets the launch's output from its inputs, which have the dtype that the functor works in.
void apply(Cpu on, const elementwise::Arithmetic& functor);
void apply(Cpu on, const elementwise::Logic& functor);
void apply(Cpu on, const elementwise::Maths& functor);
void apply(Cuda on, const elementwise::Arithmetic& functor);
void apply(Cuda on, const elementwise::Logic& functor);
void apply(Cuda on, const elementwise::Maths& functor);

}  // namespace ndops::helpers
