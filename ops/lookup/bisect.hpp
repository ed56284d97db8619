// searchsorted, for either backend. Its `visit_all` must be included first.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/common/key_codec.hpp"
#include "ops/copy/helpers.hpp"
#include "ops/lookup/helpers.hpp"

namespace ndops::lookup {

template <class T>
struct Bisect {
  using Word = Wrapping<T>;

  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    const Word key = codec.encode(values[at[2]]);
    const Word bound = right ? codec.last_tied(key) : codec.first_tied(key) - 1;
    const T* row = sorted + at[1];
    if (!right && bound == ~Word{0}) out[at[0]] = 0;
    else if (stride == 1 && length < INT32_MAX) out[at[0]] = count_up_to<unsigned>(bound, row, 1U);  // half the work
    else out[at[0]] = count_up_to<std::int64_t>(bound, row, stride);
  }

  template <class Count>
  NDOPS_HOST_DEVICE Count count_up_to(Word bound, const T* row, Count step) const {
    Count count = 0;
    for (auto left = static_cast<Count>(length); left > 0; left /= 2) {
      if (codec.encode(row[(count + left / 2) * step]) <= bound) count += left - left / 2;
    }
    return count;
  }

  std::int64_t* out;
  const T *sorted, *values;
  std::int64_t length, stride;
  KeyCodec<Word> codec;
  bool right;
};

template <class On>
void searchsorted(On on, const Operand& out, const helpers::SortedRows& rows, const Operand& values, bool right) {
  if (rows.length == 0) return helpers::fill_bits(on, out, 0);
  switch_width(values.dtype, [&]<class T>(T) {
    visit_all(on, loop_over(out.layout, rows.starts.layout, values.layout).in_memory_order(0),
              Bisect<T>{out.as<std::int64_t>(),
                        rows.starts.as<T>(),
                        values.as<T>(),
                        rows.length,
                        rows.stride,
                        {values.dtype, false},
                        right});
  });
}

}  // namespace ndops::lookup
