#pragma once

#include <ndops/array_or_scalar.hpp>
#include <ndops/call.hpp>

#include "ops/elementwise/table.hpp"

namespace ndops::elementwise {

/// Runs a functor's op, turning the numbers among its arguments into arrays.
NDArray run(const Arithmetic& functor, std::initializer_list<ArrayOrScalar> arguments, const Call& call);
NDArray run(const Logic& functor, std::initializer_list<ArrayOrScalar> arguments, const Call& call);
NDArray run(const Maths& functor, std::initializer_list<ArrayOrScalar> arguments, const Call& call);

}  // namespace ndops::elementwise
