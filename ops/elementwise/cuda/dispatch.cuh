// Runs a functor through the GPU's map engine.
#pragma once

#include "ops/elementwise/cuda/mixed.cuh"
#include "ops/elementwise/dispatch.hpp"
#include "ops/engine/cuda/map.cuh"

namespace ndops::detail::elementwise {

template <class List>
void dispatch_on_gpu(Cuda launch, const List& functor, const MapJob& job) {
  if (!job.is_mixed()) return dispatch(launch, functor, job);
  map_mixed(launch, std::visit([](const auto& chosen) { return AnyFunctor(chosen); }, functor), job);
}

}  // namespace ndops::detail::elementwise
