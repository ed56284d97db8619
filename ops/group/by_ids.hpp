// Grouping by ids, in the form that both backends share.
#pragma once

#include "ops/engine/binary_search.hpp"
#include "ops/engine/visit.hpp"
#include "ops/group/helpers.hpp"
#include "ops/sort/helpers.hpp"

namespace ndops::detail::grouping {

/// Writes each id in the fewest bytes. One that is left out becomes the highest key, and so sorts last.
struct NarrowId {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t i) const {
    const std::int64_t id = ids.at(i);
    store_bits(keys, width, i, id < 0 ? highest : id);
  }

  GroupIds ids;
  std::int64_t highest;
  void* keys;
  int width;
};

/// A binary search for where an id's run starts.
struct FindStart {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t id) const {
    offsets[id * stride] = first_where(
        0, length, [&](std::int64_t i) { return load_bits(sorted, width, i) >= static_cast<std::uint64_t>(id); });
  }

  const void* sorted;
  int width;
  std::int64_t length;
  std::int64_t* offsets;
  std::int64_t stride;
};

template <class Backend>
void group(Backend launch, const Operand& order, const Operand& offsets, const GroupIds& ids) {
  const ScratchScope scope(*launch);
  // Any other id that is left out is bad data, and may join the last group.
  const std::int64_t highest = ids.skips_negative ? ids.count : std::max<std::int64_t>(ids.count - 1, 0);
  const DType dtype = highest <= UINT8_MAX    ? DType::uint8
                      : highest <= UINT16_MAX ? DType::uint16
                      : highest <= UINT32_MAX ? DType::uint32
                                              : DType::uint64;
  const Operand keys = launch->scratch(dtype, order.shape()), sorted = launch->scratch(dtype, order.shape());
  visit_all(launch, counted_loop(keys.size()), NarrowId{ids, highest, keys.data, size_of(dtype)});
  if (keys.size() > 0) helpers::sort(launch, {keys, 0, false, &sorted, &order});
  visit_all(
      launch, counted_loop(offsets.size()),
      FindStart{sorted.data, size_of(dtype), sorted.size(), offsets.as<std::int64_t>(), offsets.layout.stride(0)});
}

}  // namespace ndops::detail::grouping
