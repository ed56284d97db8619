// searchsorted, for either backend. Its `visit_all` must be included first.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/common/key_codec.hpp"
#include "ops/lookup/helpers.hpp"

namespace ndops::lookup {

template <class T>
struct Bisect {
  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    const auto wanted = codec.rank(values[at[2]]);
    const T* row = sorted + at[1];
    std::int64_t below = 0;
    for (std::int64_t left = length; left > 0; left /= 2) {
      const auto middle = codec.rank(row[(below + left / 2) * stride]);
      if (right ? middle <= wanted : middle < wanted) below += (left + 1) / 2;
    }
    out[at[0]] = below;
  }

  std::int64_t* out;
  const T *sorted, *values;
  std::int64_t length, stride;
  KeyCodec<Wrapping<T>> codec;
  bool right;
};

template <class On>
void searchsorted(On on, const Operand& out, const helpers::SortedRows& rows, const Operand& values, bool right) {
  switch_width(values.dtype, [&]<class T>(T) {
    visit_all(on, loop_over(out.layout, rows.starts.layout, values.layout).in_memory_order(0),
              Bisect<T>{out.as<std::int64_t>(), rows.starts.as<T>(), values.as<T>(), rows.length, rows.stride, {values.dtype, false}, right});
  });
}

}  // namespace ndops::lookup
