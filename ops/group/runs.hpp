// Finding runs, and making rows from counts, in the form that both backends share.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/engine/visit.hpp"
#include "ops/group/helpers.hpp"
#include "ops/scan/helpers.hpp"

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
    const std::int64_t count = i > 0 ? load_value<std::int64_t>(counts, dtype, (i - 1) * stride) : 0;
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

template <class Backend>
RaggedRows rows_from_counts(Backend launch, const Operand& counts, std::optional<std::int64_t> length) {
  const Operand offsets = launch->scratch(DType::int64, {counts.size() + 1});
  const FaultReport bad_count = launch->fault_report("'counts' must be from 0 to {limit}, got {value}");
  check_all(launch, offsets.size(),
            CopyCount{counts.data, counts.dtype, counts.layout.stride(0), INT64_MAX / offsets.size(), bad_count,
                      offsets.as<std::int64_t>()},
            bad_count);
  helpers::running_sums(launch, offsets, offsets);
  const std::int64_t* total = offsets.as<std::int64_t>() + counts.size();
  if (!length) return {offsets.as<std::int64_t>(), counts.size(), read_back(launch, total)};

  auto* refused = launch->template scratch<unsigned>(1);
  const FaultReport bad_total = launch->fault_report("'counts' must add up to 'length', {limit}, got {value}");
  check_all(launch, 1, CheckTotal{total, *length, bad_total, refused}, bad_total);
  return {offsets.as<std::int64_t>(), counts.size(), *length, refused};
}

}  // namespace ndops::detail::grouping
