// What the sort family's declarations ask of a backend. A row is the elements along the sorted axis, at any stride.
#pragma once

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

namespace helpers {

void sort(Cpu launch, const SortJob& job);
void sort(Cuda launch, const SortJob& job);

}  // namespace helpers
}  // namespace ndops::detail
