// Whether strided arrays share memory. The answers are exact, except that a layout tangled enough to exhaust the
// search counts as overlapping.
#pragma once

#include <ndops/shape_info.hpp>
#include <optional>

namespace ndops::detail {

/// The lowest and highest offsets of a non-empty layout.
struct Reach {
  std::int64_t lowest = 0, highest = 0;
};
Reach reach_of(const ShapeInfo& layout);

/// An array placed in memory: its first element is at byte `address`.
struct Footprint {
  const ShapeInfo& layout;
  std::int64_t address;
  int element_size;
};

/// Whether each element of one lies exactly on the same element of the other.
bool coincide(const Footprint& a, const Footprint& b);
/// Whether they share any byte.
bool overlap(const Footprint& a, const Footprint& b);
/// The positions of some two that share a byte, the lower first. Parts that were cut from one array take n log n steps.
std::optional<std::pair<std::size_t, std::size_t>> find_overlap(std::span<const Footprint> arrays);
/// Whether two elements have the same offset.
bool overlaps_itself(const ShapeInfo& layout);

}  // namespace ndops::detail
