// An elementwise op is a functor that derives from Functor, with a `kDoc`. It sees 16-bit floats as floats.
// One may have a static `for_halves`, a quicker form that is only as accurate as those need, which the GPU then uses.
// NVRTC compiles the functors too, so they may use only what ops/fusion/cuda/prelude.cuh has of the standard library.
#pragma once

#include "ops/element/arithmetic.hpp"

namespace ndops::detail::elementwise {

/// The dtypes that an op takes, and the one in which it then works.
enum class Domain : std::uint8_t {
  any,
  /// Not bool.
  numbers,
  /// Integers and bool.
  bits,
  integers,
  /// Works in floats, to which others are cast as float64.
  real,
  /// Works in floats, and leaves others as they are.
  rounded,
  /// Works in bool, to which others are cast.
  logical,
};

/// Whether an op of this domain has a kernel for T.
template <class T>
constexpr bool works_in(Domain domain) {
  using enum Domain;
  if (Floating<T>) return domain == any || domain == numbers || domain == real || domain == rounded;
  if (std::same_as<T, bool>) return domain == any || domain == bits || domain == logical;
  return domain == any || domain == numbers || domain == bits || domain == integers;
}

/// If an op gives the same bits for both, signed integers come to it as unsigned ones.
enum class Signs : std::uint8_t { ignored, matter };

template <int Inputs, Domain Takes, Signs Signedness = Signs::ignored>
struct Functor {
  static constexpr int kInputs = Inputs;
  static constexpr Domain kDomain = Takes;
  static constexpr Signs kSigns = Signedness;
  /// Whether the result is bool, whatever the inputs are.
  static constexpr bool kReturnsBool = false;
  /// Whether the first input is a condition, which takes no part in promotion.
  static constexpr bool kHasCondition = false;
  /// Whether mixed dtypes meet by exact value, and not by promotion.
  static constexpr bool kIsComparison = false;
};

struct OpDoc {
  const char* name;
  const char* doc;
  const char* synonym = nullptr;
};

template <class F, class Out>
struct OnWidened {
  template <class... In>
  NDOPS_HOST_DEVICE Out operator()(In... in) const {
    if constexpr (kIsDeviceCode && HalfFloat<Out> && requires { &F::for_halves; })
      return convert<Out>(F::for_halves(widen(in)...));
    else return convert<Out>(functor(widen(in)...));
  }
  F functor;
};

template <class T>
NDOPS_HOST_DEVICE Wrapping<T> wrapping(T value) {
  return static_cast<Wrapping<T>>(value);
}

template <class T>
NDOPS_HOST_DEVICE bool is_negative(T value) {
  if constexpr (std::is_signed_v<T>) return value < 0;
  else return false;
}

template <class T>
NDOPS_HOST_DEVICE bool is_nan(T value) {
  if constexpr (Floating<T>) return value != value;
  else return false;
}

}  // namespace ndops::detail::elementwise
