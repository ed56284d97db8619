// Gathering and putting, for either backend.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/engine/visit.hpp"
#include "ops/index/helpers.hpp"
#include "shape/loop.hpp"

namespace ndops::detail::indexing {

/// Whole rows move in these where their alignment allows.
struct alignas(16) Wide {
  std::uint64_t halves[2];
};

template <class T>
struct Gather {
  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    const std::int64_t position = indices.at(at[2]);
    out[at[0]] = position < 0 ? T{} : from[at[1] + position * stride];
  }

  T* out;
  const T* from;
  std::int64_t stride;
  Indices indices;
};

template <class Backend>
void gather(Backend launch, const Operand& out, const Indexed& from) {
  Loop<3> loop = loop_over(out.layout, from.starts.layout, from.index_layout).in_memory_order(0);
  const int per = int{sizeof(Wide)} / size_of(out.dtype);
  const auto aligned = [](const Operand& array) {
    return reinterpret_cast<std::uintptr_t>(array.data) % sizeof(Wide) == 0;
  };
  bool widens = loop.rank() > 0 && loop[0].strides == Offsets<3>{1, 1, 0} &&
                (loop[0].extent | from.stride) % per == 0 && aligned(out) && aligned(from.starts);
  for (int i = 1; i < loop.rank(); ++i) widens &= (loop[i].strides[0] | loop[i].strides[1]) % per == 0;
  if (!widens) {
    return switch_width(out.dtype, [&]<class T>(T) {
      visit_all(launch, loop, Gather<T>{out.as<T>(), from.starts.as<T>(), from.stride, from.indices});
    });
  }
  Loop<3> wide;
  wide.add({loop.take(0).extent / per, {1, 1, 0}});
  for (const auto& [extent, strides] : loop) wide.add({extent, {strides[0] / per, strides[1] / per, strides[2]}});
  visit_all(launch, wide, Gather<Wide>{out.as<Wide>(), from.starts.as<Wide>(), from.stride / per, from.indices});
}

/// The offsets of a put's loop are in the target, the indices, the values, and the winners.
inline Loop<4> put_loop(const Indexed& to, const Operand& values, const Indexed* winners) {
  return loop_over(to.starts.layout, to.index_layout, values.layout,
                   winners != nullptr ? winners->starts.layout : ShapeInfo())
      .merged();
}

/// With `winners`, only the visit whose number is there writes.
template <class T>
struct Put {
  NDOPS_HOST_DEVICE void operator()(const Offsets<4>& at, std::int64_t number) const {
    const std::int64_t position = indices.at(at[1]);
    if (position < 0 || (winners != nullptr && winners[at[3] + position * winner_stride] != number)) return;
    to[at[0] + position * stride] = values != nullptr ? values[at[2]] : scalar;
  }

  T* to;
  std::int64_t stride;
  Indices indices;
  const T* values;
  T scalar;
  const std::int64_t* winners;
  std::int64_t winner_stride;
};

template <class Backend>
void put(Backend launch, const Indexed& to, const Operand& values, const Indexed* winners) {
  switch_width(values.dtype, [&]<class T>(T) {
    visit_all(launch, put_loop(to, values, winners),
              Put<T>{to.starts.as<T>(), to.stride, to.indices, values.on_host ? nullptr : values.as<T>(),
                     values.on_host ? *values.as<T>() : T{},
                     winners != nullptr ? winners->starts.as<std::int64_t>() : nullptr,
                     winners != nullptr ? winners->stride : 0});
  });
}

}  // namespace ndops::detail::indexing
