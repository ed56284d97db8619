// unique's steps, which either backend runs over the numbers of the sorted elements.
#pragma once

#include "ops/element/key_codec.hpp"
#include "ops/group/helpers.hpp"

namespace ndops::detail::grouping {

template <class T>
struct OpensGroup {
  NDOPS_HOST_DEVICE bool operator()(std::int64_t i) const {
    return i == 0 || codec.ordered_key(sorted[i]) != codec.ordered_key(sorted[i - 1]);
  }

  const T* sorted;
  KeyCodec<Wrapping<T>> codec;
};

template <class T>
struct Strided {
  Strided(Launch& launch, int output, std::int64_t length)
      : data(launch.resolve_output(output, {length}).as<T>()), stride(launch.output(output).layout.stride(0)) {}
  NDOPS_HOST_DEVICE T& operator[](std::int64_t i) const { return data[i * stride]; }

  T* data;
  std::int64_t stride;
};

/// Writes what an element, and the group that it opens, contribute to the outputs.
template <class T>
struct WriteGroups {
  /// `starts` has each group's first element, and `numbers` each element's group, counted from 1.
  WriteGroups(Launch& launch, const Operand& sorted_elements, const Operand& their_positions,
              const std::int64_t* group_starts, const std::int64_t* group_numbers, std::int64_t group_count)
      : sorted(sorted_elements.as<T>()),
        positions(their_positions.as<std::int64_t>()),
        starts(group_starts),
        numbers(group_numbers),
        size(sorted_elements.size()),
        groups(group_count),
        values(launch, 0, groups),
        first_indices(launch, 1, groups),
        inverse(launch, 2, size),
        counts(launch, 3, groups) {}

  NDOPS_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t group = numbers[i] - 1;
    inverse[positions[i]] = group;
    if (starts[group] != i) return;
    values[group] = sorted[i];
    first_indices[group] = positions[i];
    counts[group] = (group + 1 < groups ? starts[group + 1] : size) - i;
  }

  const T* sorted;
  const std::int64_t *positions, *starts, *numbers;
  std::int64_t size, groups;
  Strided<T> values;
  Strided<std::int64_t> first_indices, inverse, counts;
};

}  // namespace ndops::detail::grouping
