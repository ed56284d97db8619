// What the elementwise ops compute.
#pragma once

#include <variant>

#include "ops/common/arithmetic.hpp"
#include "ops/common/storage_switch.hpp"

namespace ndops::elementwise {

template <class T>
NDOPS_HOST_DEVICE Wrapping<T> wrapping(T value) {
  return convert<Wrapping<T>>(value);
}

struct Add {
  template <class T>
  NDOPS_HOST_DEVICE T operator()(T a, T b) const {
    return convert<T>(wrapping(a) + wrapping(b));
  }
};

struct Multiply {
  template <class T>
  NDOPS_HOST_DEVICE T operator()(T a, T b) const {
    return convert<T>(wrapping(a) * wrapping(b));
  }
};

using Binary = std::variant<Add, Multiply>;

/// Calls `f(functor, T{})` with the type in which the functor works on `dtype`.
template <class F>
void switch_binary(Binary binary, DType dtype, F f) {
  std::visit(
      [&](auto functor) {
        if (dtype == DType::boolean) f(functor, bool{});
        else switch_storage(dtype, [&](auto element) { f(functor, element); });
      },
      binary);
}

}  // namespace ndops::elementwise
