// What the sort family's declarations ask of a backend. A row is the elements along the sorted axis, at any stride.
#pragma once

#include <span>

#include "ops/engine/backend.hpp"

namespace ndops::detail {

/// Every op of the family is a stable sort, of which some outputs, or only their first elements, are wanted.
struct SortJob {
  const Operand& keys;
  int axis;
  bool descending;
  /// Null if they are not wanted.
  const Operand* sorted_keys;
  const Operand* sorted_values;
  /// If null, the values are the keys' positions along the axis.
  const Operand* values = nullptr;

  std::int64_t length() const { return keys.layout.extent(axis); }
  /// How much of each sorted row the outputs take.
  std::int64_t kept() const { return (sorted_keys != nullptr ? sorted_keys : sorted_values)->layout.extent(axis); }
};

/// A job's arrays in a fixed order. Each output comes two after its input.
enum SortOperand : std::uint8_t { kKeys, kValues, kSortedKeys, kSortedValues };

/// Null for one that the job lacks.
inline const Operand* operand_of(const SortJob& job, int which) {
  const Operand* all[] = {&job.keys, job.values, job.sorted_keys, job.sorted_values};
  return all[which];
}

/// The elements on either side of position q * (count - 1) of each sorted row, for each q.
struct NeighbourJob {
  const Operand& keys;
  int axis;
  std::span<const double> q;
  bool skip_nan;
  /// Shaped as the keys, but with two elements along the axis for each q. A row whose count is 0 gets none.
  const Operand& neighbours;
  /// An int32 for each row: how many of its elements are not NaN, or 0 if it has a NaN that is not skipped.
  const Operand& counts;
};

namespace helpers {

void sort(Cpu launch, const SortJob& job);
void sort(Cuda launch, const SortJob& job);

/// Whether `select_neighbours` takes these keys, and is quicker than sorting them.
bool suits_neighbours(Cuda launch, const Operand& keys, int axis, std::span<const double> q);
void select_neighbours(Cuda launch, const NeighbourJob& job);

/// Writes float64 ranks: 1, plus the lower keys in the row, plus a share of the other equal ones. A NaN gets NaN.
/// Returns false, having done nothing, unless the keys have up to 32 bits and the rows suit a block each.
bool rank_in_blocks(Cuda launch, const Operand& ranks, const Operand& keys, int axis, double share_of_ties);

}  // namespace helpers
}  // namespace ndops::detail
