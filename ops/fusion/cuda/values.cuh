// What a fused kernel does to packs in registers. Only NVRTC compiles this.
#pragma once

#include "ops/elementwise/arithmetic.hpp"
#include "ops/elementwise/logic.hpp"
#include "ops/elementwise/maths.hpp"

namespace ndops::detail::fusion {

template <class T, int N>
struct Values {
  T at[N];
};

template <int N, class T>
__device__ __forceinline__ Values<T, N> repeated(T value) {
  Values<T, N> values;
#pragma unroll
  for (T& each : values.at) each = value;
  return values;
}

template <class To, class From>
__device__ __forceinline__ To low_bits(const From& from) {
  static_assert(sizeof(To) <= sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

/// The same value, by a route that the compiler cannot follow. It could otherwise contract one op's last multiplication
/// and the next op's first addition into an fma, whose bits differ from those of two kernels.
template <class F, class T>
__device__ __forceinline__ T uncontracted(T value, unsigned zero) {
  constexpr bool kMayBeProduct = !std::one_of<F, elementwise::Add, elementwise::Subtract, elementwise::Divide>;
  if constexpr (Floating<T> && !HalfFloat<T> && kMayBeProduct)
    return low_bits<T>(low_bits<UnsignedOfSize<sizeof(T)>>(value) ^ zero);
  else return value;
}

template <class F, class T>
__device__ __forceinline__ auto with_signs_for(T value) {
  if constexpr (F::kSigns == elementwise::Signs::ignored && std::integral<T> && !std::same_as<T, bool>)
    return static_cast<std::make_unsigned_t<T>>(value);
  else return value;
}

/// A functor on one position, in the types that `map_functor` gives it.
template <class Out, class F, class... In>
__device__ __forceinline__ Out apply_one(In... in) {
  if constexpr (F::kHasCondition) return F()(in...);
  else if constexpr (F::kDomain == elementwise::Domain::rounded && !Floating<Out>) return (in, ...);
  else return elementwise::OnWidened<F, Out>{}(with_signs_for<F>(in)...);
}

template <class Out, class F, int N, class... In>
__device__ __forceinline__ Values<Out, N> apply(unsigned zero, const Values<In, N>&... in) {
  Values<Out, N> result;
#pragma unroll
  for (int i = 0; i < N; ++i) result.at[i] = uncontracted<F>(apply_one<Out, F>(in.at[i]...), zero);
  return result;
}

template <class Out, int N, class In>
__device__ __forceinline__ Values<Out, N> cast(const Values<In, N>& in) {
  Values<Out, N> result;
#pragma unroll
  for (int i = 0; i < N; ++i) result.at[i] = convert<Out>(in.at[i]);
  return result;
}

}  // namespace ndops::detail::fusion
