// inner_join, in the form that both backends share.
#pragma once

#include "ops/engine/visit.hpp"
#include "ops/group/matching.hpp"
#include "ops/ragged/helpers.hpp"
#include "ops/scan/helpers.hpp"

namespace ndops::detail::grouping {

/// Writes a 0, and then how many matches each left key has. It also notes where they start.
struct CountMatches {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t i) const {
    const std::int64_t first = i > 0 ? table.find(left, dtype, (i - 1) * stride) : -1;
    counts[i] = first >= 0 ? group_starts[first + 1] - group_starts[first] : 0;
    if (i > 0) store_bits(starts, start_width, i - 1, first >= 0 ? group_starts[first] : 0);
  }

  PositionTable table;
  /// Of the right side's positions, grouped by the first position of their key.
  const std::int64_t* group_starts;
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
  const Operand starts = launch->scratch(index_dtype_for(right.size()), left.shape());
  visit_all(launch, counted_loop(offsets.size()),
            CountMatches{table, group_starts.as<std::int64_t>(), left.data, left.dtype, left.layout.stride(0),
                         offsets.as<std::int64_t>(), starts.data, size_of(starts.dtype)});
  helpers::running_sums(launch, offsets, offsets);
  const std::int64_t pairs = read_back(launch, offsets.as<std::int64_t>() + left.size());
  const Operand &left_indices = launch->resolve_output(0, {pairs}), &right_indices = launch->resolve_output(1, {pairs});
  // The pairs are ragged rows, one for each left key.
  helpers::gather_ranges(
      launch, {{offsets.as<std::int64_t>(), left.size(), pairs}, starts, order, left_indices, right_indices});
}

}  // namespace ndops::detail::grouping
