// From a functor and a dtype to a call of a backend's `map`, which must be included first.
#pragma once

#include "ops/common/storage_switch.hpp"
#include "ops/copy/helpers.hpp"
#include "ops/elementwise/helpers.hpp"

namespace ndops::elementwise {

/// Calls `f(T{})` with the type in which F works on `dtype`. It compiles nothing for those outside F's domain.
template <class F, class Use>
void switch_domain(DType dtype, Use f) {
  using enum Domain;
  constexpr Domain kDomain = F::kDomain;
  const auto if_inside = [&]<class T>(T element) {
    constexpr bool kFloats = kDomain == any || kDomain == numbers || kDomain == real || kDomain == rounded;
    constexpr bool kIntegers = kDomain == any || kDomain == numbers || kDomain == bits || kDomain == integers;
    constexpr bool kBools = kDomain == any || kDomain == bits || kDomain == truth;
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
template <class On>
void compare_mixed(On on, Comparison comparison, const Operand& out, const Operand& a, const Operand& b) {
  if (a.dtype > b.dtype) return compare_mixed(on, {{}, comparison.above, comparison.same, comparison.below}, out, b, a);
  if (b.dtype == DType::uint64) map<bool, std::int64_t, std::uint64_t>(on, comparison, out, a, b);
  else if (a.dtype == DType::int64) map<bool, std::int64_t, double>(on, comparison, out, a, b);
  else map<bool, std::uint64_t, double>(on, comparison, out, a, b);
}

/// Switches on the dtype, and maps the functor over the job.
template <class On, class F>
void map_functor(On on, F functor, const MapJob& job) {
  const Operand& out = job.out;
  const auto in = [&](int i) -> decltype(auto) { return helpers::aligned_with(on, out, *job.inputs[i]); };
  const DType dtype = job.inputs[F::kInputs - 1]->dtype;
  if constexpr (F::kCompares) {
    if (job.inputs[0]->dtype != dtype) return compare_mixed(on, functor, out, in(0), in(1));
  }
  if constexpr (F::kChooses) {
    switch_width(dtype, [&]<class T>(T) { map<T, bool, T, T>(on, functor, out, in(0), in(1), in(2)); });
  } else if (F::kDomain == Domain::rounded && !is_floating(dtype)) {
    helpers::copy(on, out, *job.inputs[0]);
  } else {
    switch_domain<F>(dtype, [&]<class T>(T) {
      using Out = std::conditional_t<F::kTests, bool, T>;
      const OnWidened<F, Out> f{functor};
      if constexpr (F::kInputs == 1) map<Out, T>(on, f, out, in(0));
      else if constexpr (F::kInputs == 2) map<Out, T, T>(on, f, out, in(0), in(1));
      else map<Out, T, T, T>(on, f, out, in(0), in(1), in(2));
    });
  }
}

/// The same for whichever functor of a list this is.
template <class On, class... Functors>
void dispatch(On on, const std::variant<Functors...>& functor, const MapJob& job) {
  std::visit(
      [&]<class F>(const F& chosen) {
        if constexpr (requires { typename F::Kernel; }) map_functor<On, typename F::Kernel>(on, chosen, job);
        else map_functor(on, chosen, job);
      },
      functor);
}

}  // namespace ndops::elementwise
