// The functor of a cast, and the pairs of types for which it is compiled.
#pragma once

#include "ops/element/storage_switch.hpp"
#include "src/array/convert.hpp"

namespace ndops::detail {

template <class To>
struct ConvertTo {
  template <class From>
  NDOPS_HOST_DEVICE To operator()(From value) const {
    return convert<To>(value);
  }
};

/// Calls `f(To{}, From{})` with types that convert as the dtypes do, sharing a pair wherever the bits come out alike.
template <class F>
void switch_conversion(DType to, DType from, F f) {
  switch_dtype(from == DType::boolean ? DType::uint8 : from, [&]<class From>(From) {
    if constexpr (Floating<From>) {
      switch_dtype(to, [&]<class To>(To) { f(To{}, From{}); });
    } else if constexpr (!std::same_as<From, bool>) {
      if (to == DType::boolean) return f(bool{}, std::make_unsigned_t<From>{});
      switch_storage(to, [&]<class To>(To) {
        if constexpr (Floating<To> || sizeof(To) > sizeof(From)) f(To{}, From{});
        else f(To{}, std::make_unsigned_t<From>{});
      });
    }
  });
}

}  // namespace ndops::detail
