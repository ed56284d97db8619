// A fused reduction combines its elements with Add, Minimum or Maximum. NVRTC compiles this too.
#pragma once

#include <limits>

#include "ops/elementwise/arithmetic.hpp"

namespace ndops::detail::fusion {

/// The T that changes nothing when F combines it with another.
template <class F, class T>
NDOPS_HOST_DEVICE T identity_of() {
  using Limits = std::numeric_limits<T>;
  constexpr bool kIsMinimum = std::same_as<F, elementwise::Minimum>;
  if constexpr (std::same_as<F, elementwise::Add>) return 0;
  else if constexpr (Floating<T>) return kIsMinimum ? Limits::infinity() : -Limits::infinity();
  else return kIsMinimum ? Limits::max() : Limits::min();
}

}  // namespace ndops::detail::fusion
