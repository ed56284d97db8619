// What `spread_rows` and `gather_ranges` do for one element.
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

struct GatherRange {
  struct Found {
    std::int64_t row, element;
  };

  explicit GatherRange(const RaggedRanges& job)
      : offsets(job.rows.offsets),
        source(job.source.as<std::int64_t>()),
        starts(job.starts.data),
        start_width(size_of(job.starts.dtype)),
        row_numbers(job.row_numbers.as<std::int64_t>()),
        elements(job.elements.as<std::int64_t>()) {}

  NDOPS_HOST_DEVICE Found load(std::int64_t place, std::int64_t row) const {
    const auto start = static_cast<std::int64_t>(load_bits(starts, start_width, row));
    return {row, source[start + (place - offsets[row])]};
  }
  NDOPS_HOST_DEVICE void store(std::int64_t place, Found found) const {
    row_numbers[place] = found.row;
    elements[place] = found.element;
  }

  const std::int64_t *offsets, *source;
  const void* starts;
  int start_width;
  std::int64_t *row_numbers, *elements;
};

}  // namespace ndops::detail::ragged
