// The CPU's scatter_add. Floats are summed in float64, in an order that the shapes alone decide, and rounded once.
#include <numeric>

#include "ops/engine/cpu/vectorised.hpp"
#include "ops/engine/cpu/visit.hpp"
#include "ops/index/cpu/tuning.hpp"
#include "ops/index/sums.hpp"

namespace ndops::detail {
namespace {

using namespace indexing;

template <class T>
using Sum = std::conditional_t<Floating<T>, double, std::uint64_t>;

template <class T>
void add_row(Sum<T>* sums, const T* values, std::int64_t stride, std::int64_t count) {
  for (std::int64_t c = 0; c < count; ++c) sums[c] += convert<Sum<T>>(values[c * stride]);
}

/// Adds the visits from `begin` up to `end` to a table. The loop's operands are the values, the table and the indices.
template <class T>
void add_chunk(Sum<T>* sums, std::int64_t stride, const T* from, const Indices& indices, const Loop<3>& loop,
               std::int64_t begin, std::int64_t end) {
  const Offsets<3> step = innermost(loop).strides;
  for_each_run(loop, begin, end, [&](const Offsets<3>& at, std::int64_t count) {
    if (step[1] == 1 && step[2] == 0)
      return add_row(sums + at[1] + indices.at(at[2]) * stride, from + at[0], step[0], count);
    indices.specialise([=](const auto& positions) {
      for (std::int64_t i = 0; i < count; ++i)
        sums[at[1] + i * step[1] + positions.at(at[2] + i * step[2]) * stride] +=
            convert<Sum<T>>(from[at[0] + i * step[0]]);
    });
  });
}

/// Privatisation: each chunk of the values is added to a table of its own, and the tables are then added in order.
template <class Wide>
void add_through_tables(Cpu launch, const Operand& out, const Operand& x, int axis, const Operand& given,
                        const Operand& values, Negatives negatives) {
  const Indices indices(launch, given, out.layout.extent(axis), negatives);
  const ShapeInfo table(out.shape());
  const Loop<3> loop = loop_over(values.layout, starts_of_taken(table, axis, values.shape()),
                                 indices_of_taken(given.layout, axis, values.shape()))
                           .merged();
  const std::int64_t size = out.size(), pitch = round_up(size, kTablePadding);
  const std::int64_t chunks =
      std::clamp<std::int64_t>(loop.size() / std::max(kValuesPerPlace * size, kMinChunk), 1, kMaxChunks);
  const std::int64_t chunk_size = ceil_div(loop.size(), chunks);
  Wide* tables = launch->scratch<Wide>(chunks * pitch);
  const Operand totals{{dtype_of<Wide>, table}, tables};
  helpers::copy_or_cast(launch, totals, x);
  parallel_for(threads_for(loop.size()), chunks, [&](std::int64_t first, std::int64_t last, int) {
    for (std::int64_t chunk = first; chunk < last; ++chunk) {
      Wide* sums = tables + chunk * pitch;
      if (chunk > 0) std::fill_n(sums, size, static_cast<Wide>(-0.0));  // which, unlike 0, leaves any float as it is
      const std::int64_t begin = chunk * chunk_size, end = std::min(begin + chunk_size, loop.size());
      switch_summand(out.dtype, [&]<class T>(T) {
        if constexpr (std::same_as<Sum<T>, Wide>)
          add_chunk(sums, table.stride(axis), values.as<T>(), indices, loop, begin, end);
      });
    }
  });
  parallel_for(threads_for((chunks - 1) * size), size, [=](std::int64_t first, std::int64_t last, int) {
    for (std::int64_t chunk = 1; chunk < chunks; ++chunk)
      add_row(tables + first, tables + chunk * pitch + first, 1, last - first);
  });
  helpers::copy_or_cast(launch, out, totals);
}

/// A sort and a reduce-by-key. A thread takes the runs of equal indices that start in its range.
template <class T>
void add_sorted(Cpu launch, const Operand& out, const Operand& x, int axis, const Operand& indices,
                const Operand& values, Negatives negatives) {
  const SortedAdditions sorted(launch, out, axis, indices, values, negatives);
  const auto slice_of = [&](std::int64_t i) {
    return load_value<std::int64_t>(sorted.slices.data, sorted.slices.dtype, i);
  };
  if (out.data != x.data) helpers::copy(launch, out, x);
  const auto* sources = sorted.sources.as<std::int64_t>();
  Loop<2> rows = sorted.columns;
  const LoopAxis<2> row = rows.take(0);

  // Adds the additions from `begin` up to `end`, which are all to one slice, a cached piece of it at a time.
  const auto add_run = [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t width = row.extent;
    const Offsets<2> strides = row.strides;
    rows.for_each([&](const Offsets<2>& at) {
      for (std::int64_t column = 0; column < width; column += kSummedColumns) {
        const std::int64_t count = std::min(kSummedColumns, width - column);
        T* to = out.as<T>() + slice_of(begin) * sorted.slice_stride + at[0] + column * strides[0];
        const T* from = values.as<T>() + at[1] + column * strides[1];
        Sum<T> sums[kSummedColumns];
        for (std::int64_t c = 0; c < count; ++c) sums[c] = convert<Sum<T>>(to[c * strides[0]]);
        for (std::int64_t i = begin; i < end; ++i) {
          if (strides[1] == 1 && i + kRowsAhead < indices.size()) {
            for (std::int64_t c = 0; c < count; c += kCacheLine / sizeof(T))
              __builtin_prefetch(from + sources[i + kRowsAhead] + c);
          }
          add_row(sums, from + sources[i], strides[1], count);
        }
        for (std::int64_t c = 0; c < count; ++c) to[c * strides[0]] = convert<T>(sums[c]);
      }
    });
  };
  parallel_for(threads_for(values.size()), indices.size(), [&](std::int64_t first, std::int64_t last, int) {
    while (first > 0 && first < last && slice_of(first) == slice_of(first - 1)) ++first;
    for (std::int64_t end = first; first < last; first = end) {
      while (end < indices.size() && slice_of(end) == slice_of(first)) ++end;
      vectorised([=, &add_run] { add_run(first, end); });
    }
  });
}

}  // namespace

bool indexing::sort_by_counting(Cpu launch, Operand& slices, Operand& sources, std::int64_t extent) {
  const std::int64_t count = slices.size();
  if (count == 0 || count > kMaxCounted || extent > kPlacesPerValue * count) return false;
  const Operand sorted_slices = launch->scratch(slices.dtype, {count}),
                sorted_sources = launch->scratch(sources.dtype, {count});
  auto* starts = launch->scratch<std::int32_t>(extent + 1);
  const auto* given = slices.as<std::int32_t>();
  std::fill_n(starts, extent + 1, 0);
  for (std::int64_t i = 0; i < count; ++i) ++starts[given[i] + 1];
  std::partial_sum(starts, starts + extent, starts);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int32_t place = starts[given[i]]++;
    sorted_slices.as<std::int32_t>()[place] = given[i];
    sorted_sources.as<std::int64_t>()[place] = sources.as<std::int64_t>()[i];
  }
  slices = sorted_slices;
  sources = sorted_sources;
  return true;
}

void helpers::scatter_add(Cpu launch, const Operand& out, const Operand& x, int axis, const Operand& indices,
                          const Operand& values, Negatives negatives) {
  const bool is_wide = ShapeInfo(out.shape()).stride(axis) >= kMinSortedWidth;
  const bool suits_tables = is_wide ? out.size() * kValuesPerPlace * kEnoughChunks <= values.size()
                                    : out.size() <= kPlacesPerValue * values.size();
  if (!suits_tables)
    switch_summand(out.dtype, [&]<class T>(T) { add_sorted<T>(launch, out, x, axis, indices, values, negatives); });
  else if (is_floating(out.dtype)) add_through_tables<double>(launch, out, x, axis, indices, values, negatives);
  else add_through_tables<std::uint64_t>(launch, out, x, axis, indices, values, negatives);
}

}  // namespace ndops::detail
