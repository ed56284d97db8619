// What the declarations of layers share.
#pragma once

#include "ops/declare/declare.hpp"

namespace ndops::detail {

inline InputInfo float_input(const char* name) { return {name, DTypeSet::floats()}; }
inline InputInfo optional_float_input(const char* name) { return {name, DTypeSet::floats(), InputCount::optional}; }

template <class Options>
Option<Options> tf32_option() {
  return {"tf32", &Options::tf32, "Let the GPU round float32 inputs to TF32, which is faster."};
}

/// Checks an optional input that has an element for each place along an axis of another.
inline void check_is_vector_along(const Inference& op, int input, const char* name, const char* other_name,
                                  const Shape& other, int axis) {
  if (op.has_input(input) && op.input(input).shape() != Shape{other[axis]}) {
    fail<ShapeError>("'{}' must be [{}], to suit '{}' {}, got {}", name, other[axis], other_name, other,
                     op.input(input).shape());
  }
}

inline std::optional<Operand> optional_input(const Launch& launch, int i) {
  return launch.has_input(i) ? std::optional(launch.input(i)) : std::nullopt;
}

}  // namespace ndops::detail
