// What `spread_rows` does for one element.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/ragged/helpers.hpp"

namespace ndops::detail::ragged {

template <class T>
struct SpreadRow {
  NDOPS_HOST_DEVICE T load(std::int64_t /*place*/, std::int64_t row) const {
    return source != nullptr ? source[row * stride] : static_cast<T>(row);
  }
  NDOPS_HOST_DEVICE void store(std::int64_t place, T value) const { out[place] = value; }

  T* out;
  const T* source;
  std::int64_t stride;
};

template <class F>
void switch_spread(const Operand& out, const Operand* source, F f) {
  switch_width(out.dtype, [&]<class T>(T) {
    f(SpreadRow<T>{out.as<T>(), source ? source->as<T>() : nullptr, source ? source->layout.stride(0) : 0});
  });
}

}  // namespace ndops::detail::ragged
