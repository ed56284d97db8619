// From a functor and a dtype to a call of the backend's `map`.
#pragma once

#include "ops/element/storage_switch.hpp"
#include "ops/elementwise/helpers.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/map.hpp"
#include "ops/engine/staging.hpp"

namespace ndops::detail::elementwise {

/// Calls `f(T{})` with the type in which F works on `dtype`. It compiles nothing for those outside F's domain.
template <class F, class Use>
void switch_domain(DType dtype, Use f) {
  using enum Domain;
  constexpr Domain kDomain = F::kDomain;
  const auto if_inside = [&]<class T>(T element) {
    constexpr bool kFloats = kDomain == any || kDomain == numbers || kDomain == real || kDomain == rounded;
    constexpr bool kIntegers = kDomain == any || kDomain == numbers || kDomain == bits || kDomain == integers;
    constexpr bool kBools = kDomain == any || kDomain == bits || kDomain == logical;
    if constexpr (Floating<T> ? kFloats : std::same_as<T, bool> ? kBools : kIntegers) f(element);
  };
  if constexpr (F::kSigns == Signs::matter) switch_dtype(dtype, if_inside);
  else if (dtype == DType::boolean) if_inside(bool{});
  else switch_storage(dtype, if_inside);
}

template <class F, class Out>
struct OnWidened {
  template <class... In>
  NDOPS_HOST_DEVICE Out operator()(In... in) const {
    return convert<Out>(functor(widen(in)...));
  }
  F functor;
};

/// For two different dtypes among int64, uint64 and float64. Swapping the inputs halves the number of kernels.
template <class Backend>
void compare_mixed(Backend launch, Comparison comparison, const Operand& out, const Operand& a, const Operand& b) {
  if (a.dtype > b.dtype)
    return compare_mixed(launch, {{}, comparison.above, comparison.same, comparison.below}, out, b, a);
  if (b.dtype == DType::uint64) map<bool, std::int64_t, std::uint64_t>(launch, comparison, out, a, b);
  else if (a.dtype == DType::int64) map<bool, std::int64_t, double>(launch, comparison, out, a, b);
  else map<bool, std::uint64_t, double>(launch, comparison, out, a, b);
}

/// Switches on the dtype, and maps the functor over the job.
template <class Backend, class F>
void map_functor(Backend launch, F functor, const MapJob& job) {
  const Operand& out = job.out;
  const auto in = [&](int i) -> decltype(auto) { return aligned_with(launch, out, *job.inputs[i]); };
  const DType dtype = job.inputs[F::kInputs - 1]->dtype;
  if constexpr (F::kIsComparison) {
    if (job.inputs[0]->dtype != dtype) return compare_mixed(launch, functor, out, in(0), in(1));
  }
  if constexpr (F::kHasCondition) {
    switch_width(dtype, [&]<class T>(T) { map<T, bool, T, T>(launch, functor, out, in(0), in(1), in(2)); });
  } else if (F::kDomain == Domain::rounded && !is_floating(dtype)) {
    helpers::copy(launch, out, *job.inputs[0]);
  } else {
    switch_domain<F>(dtype, [&]<class T>(T) {
      using Out = std::conditional_t<F::kReturnsBool, bool, T>;
      const OnWidened<F, Out> f{functor};
      if constexpr (F::kInputs == 1) map<Out, T>(launch, f, out, in(0));
      else if constexpr (F::kInputs == 2) map<Out, T, T>(launch, f, out, in(0), in(1));
      else map<Out, T, T, T>(launch, f, out, in(0), in(1), in(2));
    });
  }
}

/// The same for whichever functor of a list this is.
template <class Backend, class... Functors>
void dispatch(Backend launch, const std::variant<Functors...>& functor, const MapJob& job) {
  std::visit(
      [&]<class F>(const F& chosen) {
        if constexpr (requires { typename F::Kernel; }) map_functor<Backend, typename F::Kernel>(launch, chosen, job);
        else map_functor(launch, chosen, job);
      },
      functor);
}

}  // namespace ndops::detail::elementwise
