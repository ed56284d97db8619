// Finding runs, and checking the counts that make them, in the form that both backends share.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/group/helpers.hpp"

namespace ndops::detail::grouping {

/// Compares elements by their bits, but the two zeros are alike, and so are all NaNs.
template <class T>
struct Differ {
  explicit Differ(DType dtype)
      : magnitude(static_cast<T>(magnitude_bits(dtype))),
        infinity(is_floating(dtype) ? static_cast<T>(infinity_bits(dtype)) : magnitude) {}

  NDOPS_HOST_DEVICE bool operator()(T a, T b) const {
    return (a != b) & (((a | b) & magnitude) != 0) & (std::min<T>(a & magnitude, b & magnitude) <= infinity);
  }

  T magnitude, infinity;
};

/// Writes a 0, and then each count. A bad one is reported, and counts as 0.
struct CopyCount {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t i) const {
    const std::int64_t count = i > 0 ? load_integer(counts, dtype, (i - 1) * stride) : 0;
    const bool is_good = count >= 0 && count <= most;
    if (!is_good) report(count, most, dtype == DType::uint64);
    out[i] = is_good ? count : 0;
  }

  const void* counts;
  DType dtype;
  std::int64_t stride, most;
  FaultReport report;
  std::int64_t* out;
};

/// Refuses the rows unless they end where they should.
struct CheckTotal {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t /*number*/) const {
    *refused = *total != length ? 1 : 0;
    if (*total != length) report(*total, length);
  }

  const std::int64_t* total;
  std::int64_t length;
  FaultReport report;
  unsigned* refused;
};

}  // namespace ndops::detail::grouping
