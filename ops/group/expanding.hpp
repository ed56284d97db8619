// The ops that turn each element into several: repeat, and inner_join. Both backends share them.
#pragma once

#include "ops/engine/staging.hpp"
#include "ops/engine/visit.hpp"
#include "ops/group/matching.hpp"
#include "ops/group/runs.hpp"
#include "ops/ragged/helpers.hpp"
#include "ops/scan/helpers.hpp"

namespace ndops::detail::grouping {

/// Turns a 0 and some counts into offsets, in place.
template <class Backend>
void add_up(Backend launch, const Operand& counts) {
  helpers::scan(launch, {ScanKind::sum, 0, false, false, counts, counts, counts});
}

template <class Backend>
RaggedRows rows_from_counts(Backend launch, const Operand& counts, std::optional<std::int64_t> length) {
  const Operand offsets = launch->scratch(DType::int64, {counts.size() + 1});
  const FaultReport bad_count = launch->fault_report("'counts' must be from 0 to {limit}, got {value}");
  check_all(launch, offsets.size(),
            CopyCount{counts.data, counts.dtype, counts.layout.stride(0), INT64_MAX / offsets.size(), bad_count,
                      offsets.as<std::int64_t>()},
            bad_count);
  add_up(launch, offsets);
  const std::int64_t* total = offsets.as<std::int64_t>() + counts.size();
  if (!length) return {offsets.as<std::int64_t>(), counts.size(), read_back(launch, total)};

  auto* refused = launch->template scratch<unsigned>(1);
  const FaultReport bad_total = launch->fault_report("'counts' must add up to 'length', {limit}, got {value}");
  check_all(launch, 1, CheckTotal{total, *length, bad_total, refused}, bad_total);
  return {offsets.as<std::int64_t>(), counts.size(), *length, refused};
}

/// The right side's positions, grouped by the first position of their key.
struct Matches {
  NDOPS_HOST_DEVICE std::int64_t count(std::int64_t first) const { return starts[first + 1] - starts[first]; }

  const std::int64_t *order, *starts;
};

/// Writes a 0, and then how many matches each left key has. It also notes where they start.
struct CountMatches {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t i) const {
    const std::int64_t first = i > 0 ? table.find(left, dtype, (i - 1) * stride) : -1;
    counts[i] = first >= 0 ? matches.count(first) : 0;
    if (i > 0) store_bits(starts, start_width, i - 1, first >= 0 ? matches.starts[first] : 0);
  }

  PositionTable table;
  Matches matches;
  const void* left;
  DType dtype;
  std::int64_t stride;
  std::int64_t* counts;
  void* starts;
  int start_width;
};

/// A hash join, which builds on the right and probes with the left.
template <class Backend>
void inner_join(Backend launch, const Operand& left, const Operand& right) {
  const PositionTable table = table_of(launch, right);
  const Operand order = launch->scratch(DType::int64, right.shape());
  const Operand group_starts = launch->scratch(DType::int64, {right.size() + 1});
  {
    const ScratchScope scope(*launch);
    const Operand firsts = launch->scratch(DType::int64, right.shape());
    find_all(launch, firsts, table, right);
    helpers::group(launch, order, group_starts, GroupIds(launch, firsts, right.size(), true));
  }
  const Operand offsets = launch->scratch(DType::int64, {left.size() + 1});
  const Operand starts = launch->scratch(right.size() <= INT32_MAX ? DType::int32 : DType::int64, left.shape());
  visit_all(launch, counted_loop(offsets.size()),
            CountMatches{table,
                         {order.as<std::int64_t>(), group_starts.as<std::int64_t>()},
                         left.data,
                         left.dtype,
                         left.layout.stride(0),
                         offsets.as<std::int64_t>(),
                         starts.data,
                         size_of(starts.dtype)});
  add_up(launch, offsets);
  const std::int64_t pairs = read_back(launch, offsets.as<std::int64_t>() + left.size());
  const Operand &left_indices = launch->resolve_output(0, {pairs}), &right_indices = launch->resolve_output(1, {pairs});
  // The pairs are ragged rows, one for each left key.
  helpers::gather_ranges(
      launch, {{offsets.as<std::int64_t>(), left.size(), pairs}, starts, order, left_indices, right_indices});
}

}  // namespace ndops::detail::grouping
