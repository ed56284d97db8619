// Elementwise ops whose inputs are not all in the dtype that they work in.
#pragma once

#include "ops/elementwise/cuda/functor_switch.cuh"

namespace ndops::detail::elementwise {

/// Applies a functor, and converts the inputs as they load.
void map_mixed(Cuda launch, const AnyFunctor& functor, const MapJob& job);

/// The functor of a list as a Comparison, or null if it is none.
template <class List>
const Comparison* as_comparison(const List& functor) {
  return std::visit(
      []<class F>(const F& chosen) -> const Comparison* {
        if constexpr (F::kIsComparison) return &chosen;
        else return nullptr;
      },
      functor);
}

}  // namespace ndops::detail::elementwise
