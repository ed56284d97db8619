// Choosing a functor inside a kernel, so that one kernel serves many.
#pragma once

#include "ops/elementwise/helpers.hpp"

namespace ndops::detail::elementwise {

template <class... A, class... L, class... M>
std::variant<A..., L..., M...> joined_lists(std::variant<A...>, std::variant<L...>, std::variant<M...>);
/// Every functor. A kernel knows one by its number here.
using AnyFunctor = decltype(joined_lists(Arithmetic(), Logic(), Maths()));

template <class F>
inline constexpr unsigned kNumberOf = AnyFunctor(F()).index();

/// These are so common, and so light, that sharing code with the others would slow them.
template <class F>
concept Basic =
    std::same_as<F, Add> || std::same_as<F, Multiply> || std::same_as<F, Subtract> || std::same_as<F, Divide> ||
    std::same_as<F, Maximum> || std::same_as<F, Minimum> || std::same_as<F, Where>;

/// Calls `use(F())` for the functor of this number, if it is one of `Functors` and `Filter::admits` it. Returns
/// whether it is.
template <class Filter, class... Functors, class Use>
__device__ __forceinline__ bool switch_functor(const std::variant<Functors...>* /*list*/, unsigned number, Use use) {
  const auto is_chosen = [&]<class F>(F functor) {
    if constexpr (Filter::template admits<F>()) {
      if (number != kNumberOf<F>) return false;
      use(functor);
      return true;
    } else {
      return false;
    }
  };
  return (is_chosen(Functors()) || ...);
}

}  // namespace ndops::detail::elementwise
