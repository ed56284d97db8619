// Elementwise ops whose inputs are not all in the dtype that they work in.
#pragma once

#include "ops/elementwise/helpers.hpp"

namespace ndops::detail::elementwise {

/// Every functor, in the order in which `map_mixed` numbers them.
template <class... A, class... L, class... M>
std::variant<A..., L..., M...> joined_lists(std::variant<A...>, std::variant<L...>, std::variant<M...>);
using AnyFunctor = decltype(joined_lists(Arithmetic(), Logic(), Maths()));

/// Applies a functor, and converts the inputs as they load.
void map_mixed(Cuda launch, const AnyFunctor& functor, const MapJob& job);

}  // namespace ndops::detail::elementwise
