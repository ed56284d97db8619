// Runs a functor through the GPU's map engine.
#pragma once

#include "ops/elementwise/cuda/mixed.cuh"
#include "ops/elementwise/dispatch.hpp"
#include "ops/engine/cuda/map.cuh"

namespace ndops::detail::elementwise {

/// On 16-bit floats these are bound by their instructions, and have none to spare for a switch.
template <class F, class T>
concept HalfActivation = HalfFloat<T> && (std::same_as<F, Tanh> || std::same_as<F, Sigmoid> || std::same_as<F, Silu> ||
                                          std::same_as<F, Gelu> || std::same_as<F, GeluTanh>);

/// The functors of a list that have one signature. Most of a map's kernel is its loads and stores, so they share one,
/// which switches on the functor for each pack.
template <class List, class Out, class T, int Inputs, bool ReturnsBool>
struct SharedKernel : mapping::PackFunctor {
  /// The heaviest functor on doubles would take registers that the others need for loads in flight.
  /// As `switch_domain` has it, only a functor that minds signs meets signed integers.
  template <class F>
  static constexpr bool admits() {
    return !Basic<F> && !HalfActivation<F, T> && !std::same_as<T, double> && !F::kIsComparison &&
           F::kInputs == Inputs && F::kReturnsBool == ReturnsBool && works_in<T>(F::kDomain) &&
           (F::kSigns == Signs::matter || !std::signed_integral<T>);
  }

  template <int N, class... In>
  __device__ __forceinline__ Pack<Out, N> operator()(const Pack<In, N>&... in) const {
    Pack<Out, N> results{};
    switch_functor<SharedKernel>(static_cast<List*>(nullptr), number, [&]<class F>(F functor) {
      results = mapping::map_pack<Out>(OnWidened<F, Out>{functor}, in...);
    });
    return results;
  }

  unsigned number;
};

template <class List>
struct Shared {
  template <class Out, class T, class F>
  static auto mapped(F functor) {
    using Kernel = SharedKernel<List, Out, T, F::kInputs, F::kReturnsBool>;
    if constexpr (Kernel::template admits<F>()) return Kernel{{}, kNumberOf<F>};
    else return Unshared::mapped<Out, T>(functor);
  }
};

template <class List>
void dispatch_on_gpu(Cuda launch, const List& functor, const MapJob& job) {
  if (!job.is_mixed()) return dispatch<Shared<List>>(launch, functor, job);
  map_mixed(launch, std::visit([](const auto& chosen) { return AnyFunctor(chosen); }, functor), job);
}

}  // namespace ndops::detail::elementwise
