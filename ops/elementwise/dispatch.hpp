// From a functor and a dtype to a call of the backend's `map`.
#pragma once

#include "ops/element/storage_switch.hpp"
#include "ops/elementwise/helpers.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/cpu/conversion.hpp"
#include "ops/engine/map.hpp"

namespace ndops::detail::elementwise {

/// Calls `f(T{})` with the type in which F works on `dtype`. It compiles nothing for those outside F's domain.
template <class F, class Use>
void switch_domain(DType dtype, Use f) {
  const auto if_inside = [&]<class T>(T element) {
    if constexpr (works_in<T>(F::kDomain)) f(element);
  };
  if constexpr (F::kSigns == Signs::matter) switch_dtype(dtype, if_inside);
  else if (dtype == DType::boolean) if_inside(bool{});
  else switch_storage(dtype, if_inside);
}

/// An input as the backend's `map` takes it. The GPU's mixed jobs go to kernels of their own, and do not come here.
inline CastOperand input_of(Cpu /*launch*/, const MapJob& job, int i) { return {*job.inputs[i], job.dtypes[i]}; }
#ifdef NDOPS_WITH_CUDA
inline const Operand& input_of(Cuda /*launch*/, const MapJob& job, int i) { return *job.inputs[i]; }
#endif

/// Gives `map` a functor of its own for each op.
struct Unshared {
  template <class Out, class T, class F>
  static OnWidened<F, Out> mapped(F functor) {
    return {functor};
  }
};

/// Switches on the dtype, and maps the functor over the job.
template <class Sharing = Unshared, class Backend, class F>
void map_functor(Backend launch, F functor, const MapJob& job) {
  constexpr bool kConverts = std::same_as<Backend, Cpu>;
  const Operand& out = job.out;
  const auto in = [&](int i) -> decltype(auto) { return input_of(launch, job, i); };
  const DType dtype = job.dtypes[F::kInputs - 1];
  if constexpr (F::kIsComparison && kConverts) {
    if (job.compares_kinds) {
      return switch_widest_pair(functor, job, [&]<class A, class B>(A, B, Comparison comparison, int first) {
        map<bool, A, B>(launch, comparison, out, in(first), in(1 - first));
      });
    }
  }
  if constexpr (F::kHasCondition) {
    const auto choose = [&]<class T>(T) { map<T, std::uint8_t, T, T>(launch, functor, out, in(0), in(1), in(2)); };
    if constexpr (kConverts) {  // what is converted to a 16-bit float comes as a float
      if (is_floating(dtype) && size_of(dtype) == 2 && job.is_mixed()) return choose(std::uint32_t{});
    }
    switch_width(dtype, choose);
  } else if (F::kDomain == Domain::rounded && !is_floating(dtype)) {
    helpers::copy(launch, out, *job.inputs[0]);
  } else {
    switch_domain<F>(dtype, [&]<class T>(T) {
      using Out = std::conditional_t<F::kReturnsBool, bool, T>;
      const auto f = Sharing::template mapped<Out, T>(functor);
      if constexpr (F::kInputs == 1) map<Out, T>(launch, f, out, in(0));
      else if constexpr (F::kInputs == 2) map<Out, T, T>(launch, f, out, in(0), in(1));
      else map<Out, T, T, T>(launch, f, out, in(0), in(1), in(2));
    });
  }
}

/// The same for whichever functor of a list this is.
template <class Sharing = Unshared, class Backend, class... Functors>
void dispatch(Backend launch, const std::variant<Functors...>& functor, const MapJob& job) {
  std::visit(
      [&]<class F>(const F& chosen) {
        if constexpr (requires { typename F::Kernel; }) map_functor(launch, typename F::Kernel(chosen), job);
        else map_functor<Sharing>(launch, chosen, job);
      },
      functor);
}

}  // namespace ndops::detail::elementwise
