// scatter_add's first steps, for either backend: the indices are sorted, so that each slice's values are added in a
// fixed order.
#pragma once

#include "ops/element/storage_switch.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/visit.hpp"
#include "ops/index/helpers.hpp"
#include "ops/sort/helpers.hpp"
#include "shape/tad.hpp"

namespace ndops::detail::indexing {

struct Resolve {
  NDOPS_HOST_DEVICE void operator()(const Offsets<2>& at, std::int64_t number) const {
    store_bits(slices, width, number, indices.at(at[0]));
    sources[number] = at[1];
  }

  Indices indices;
  int width;
  void* slices;
  std::int64_t* sources;
};

/// Sorts both arrays by `slices`, which are below `extent`. Returns false, having done nothing, if a comparison sort
/// would be quicker.
bool sort_by_counting(Cpu launch, Operand& slices, Operand& sources, std::int64_t extent);

/// For each index, by rising slice: that slice of the output, or -1, and the offset of the values for it.
struct SortedAdditions {
  Operand slices, sources;
  std::int64_t slice_stride;
  /// Over a slice, in the output and in the values.
  Loop<2> columns;

  template <class Backend>
  SortedAdditions(Backend launch, const Operand& out, int axis, const Operand& indices, const Operand& values,
                  Negatives negatives)
      : slices(launch->scratch(index_dtype_for(out.layout.extent(axis)), {indices.size()})),
        sources(launch->scratch(DType::int64, {indices.size()})),
        slice_stride(out.layout.stride(axis)) {
    Dims index_axes;
    for (int i = 0; i < indices.rank(); ++i) index_axes.push_back(axis + i);
    const auto [by_index, by_column] = tads_of(values.layout, {index_axes, values.rank()});
    columns = loop_over(tads_of(out.layout, {axis, out.rank()}).starts, by_column).in_memory_order(0);
    visit_all(launch, loop_over(indices.layout, by_index).merged(),
              Resolve{{launch, indices, out.layout.extent(axis), negatives},
                      size_of(slices.dtype),
                      slices.data,
                      sources.as<std::int64_t>()});
    if constexpr (std::same_as<Backend, Cpu>) {
      if (sort_by_counting(launch, slices, sources, out.layout.extent(axis))) return;
    }
    if (indices.size() > 0) helpers::sort(launch, {slices, 0, false, &slices, &sources, &sources});
  }
};

/// Calls `f(T{})` with a type that adds as `dtype` does.
template <class F>
void switch_summand(DType dtype, F f) {
  if (dtype == DType::boolean) f(bool{});
  else switch_storage(dtype, f);
}

}  // namespace ndops::detail::indexing
