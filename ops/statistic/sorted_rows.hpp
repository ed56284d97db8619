// What is read from sorted rows, in the form that both backends share: quantiles and ranks.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/element/key_codec.hpp"
#include "ops/engine/binary_search.hpp"
#include "ops/engine/visit.hpp"
#include "ops/scan/helpers.hpp"
#include "ops/statistic/helpers.hpp"
#include "shape/views.hpp"

namespace ndops::detail::statistic {

/// The point a `fraction` of the way from `low` to `high`, as NumPy rounds it, but without overflow.
NDOPS_HOST_DEVICE double between(double low, double high, double fraction) {
  if (low == high) return low;
  const double gap = high - low;
  if (!std::isfinite(gap)) return low * (1 - fraction) + high * fraction;
  return fraction < 0.5 ? low + gap * fraction : high - gap * (1 - fraction);
}

struct Interpolate {
  static constexpr int kMaxQuantiles = 32;

  /// The offsets are in the output and the sorted rows, and the number of the row and of the quantile.
  NDOPS_HOST_DEVICE void operator()(const Offsets<4>& at, std::int64_t /*number*/) const {
    if (rows.offsets != nullptr && rows.are_bad()) return;
    const std::int64_t start = rows.offsets != nullptr ? rows[at[2]].begin : at[1];
    const std::int64_t count = counts != nullptr         ? counts[at[2]]
                               : rows.offsets != nullptr ? count_in(start, rows[at[2]].size())
                                                         : count_in(start, length);
    store_value(out, out_dtype, at[0], count > 0 ? of_row(start, count, at[3]) : monoids::kNan);
  }

  NDOPS_HOST_DEVICE double element(std::int64_t start, std::int64_t i) const {
    return load_double(sorted, dtype, start + i * stride);
  }

  /// How many of a row's elements the quantiles are taken of.
  NDOPS_HOST_DEVICE std::int64_t count_in(std::int64_t start, std::int64_t size) const {
    const auto is_nan = [&](std::int64_t i) { return std::isnan(element(start, i)); };
    if (size == 0 || !is_nan(size - 1)) return size;
    return skip_nan ? first_where(0, size, is_nan) : 0;
  }

  NDOPS_HOST_DEVICE double of_row(std::int64_t start, std::int64_t count, std::int64_t quantile) const {
    const double position = q[quantile] * static_cast<double>(count - 1), whole = std::floor(position);
    const std::int64_t low = counts != nullptr ? 2 * quantile : static_cast<std::int64_t>(whole);
    const bool is_nearest = interpolation == Interpolation::nearest;
    if (position == whole || interpolation == Interpolation::lower || (is_nearest && std::rint(position) == whole))
      return element(start, low);
    if (interpolation == Interpolation::higher || is_nearest) return element(start, low + 1);
    return between(element(start, low), element(start, low + 1),
                   interpolation == Interpolation::linear ? position - whole : 0.5);
  }

  void* out;
  const void* sorted;
  DType out_dtype, dtype;
  std::int64_t length, stride;
  RaggedRows rows;
  const std::int32_t* counts;
  Interpolation interpolation;
  bool skip_nan;
  double q[kMaxQuantiles];
};

template <class Backend>
void interpolate(Backend launch, const QuantileJob& job) {
  const ShapeInfo rows(job.starts.shape(), job.out.layout.strides().without(0));
  for (std::size_t first = 0; first < job.q.size(); first += Interpolate::kMaxQuantiles) {
    const auto some = job.q.subspan(first, std::min<std::size_t>(job.q.size() - first, Interpolate::kMaxQuantiles));
    Interpolate f{job.out.view(rows, static_cast<std::int64_t>(first) * job.out.layout.stride(0)).data,
                  job.starts.data,
                  job.out.dtype,
                  job.starts.dtype,
                  job.length,
                  job.stride,
                  job.ragged != nullptr ? *job.ragged : RaggedRows{},
                  job.counts,
                  job.interpolation,
                  job.skip_nan,
                  {}};
    std::ranges::copy(some, f.q);
    Loop<4> loop = loop_over(rows, job.starts.layout, ShapeInfo(rows.shape()), ShapeInfo()).merged();
    loop.add({std::ssize(some), {job.out.layout.stride(0), 0, 0, 1}});
    visit_all(launch, loop, f);
  }
}

template <class T>
struct SortedKeys {
  NDOPS_HOST_DEVICE Wrapping<T> at(std::int64_t offset) const { return codec.ordered_key(keys[offset]); }

  const T* keys;
  KeyCodec<Wrapping<T>> codec;
  std::int64_t length, stride;
};

/// Here and in WriteRank, the offsets are in the sorted rows, along the axis, and to the start of the output's row.
template <class T>
struct MarkDistinct {
  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    store_bits(marks, width, at[0], at[1] == 0 || sorted.at(at[0]) != sorted.at(at[0] - sorted.stride) ? 1 : 0);
  }

  SortedKeys<T> sorted;
  void* marks;
  int width;
};

template <class T>
struct WriteRank {
  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    const auto position = static_cast<std::int64_t>(load_bits(positions, width, at[0]));
    out[at[2] + position * out_stride] = sorted.at(at[0]) > highest_number ? monoids::kNan : rank_of(at[0], at[1]);
  }

  NDOPS_HOST_DEVICE double rank_of(std::int64_t offset, std::int64_t place) const {
    if (ties == Ties::dense) return static_cast<double>(load_bits(dense_ranks, width, offset));
    const bool is_average = ties == Ties::average;
    const std::int64_t before = is_average || ties == Ties::min ? equal_neighbours(offset, -sorted.stride, place) : 0;
    const std::int64_t after =
        is_average || ties == Ties::max ? equal_neighbours(offset, sorted.stride, sorted.length - 1 - place) : 0;
    return static_cast<double>(place + 1) + static_cast<double>(after - before) * (is_average ? 0.5 : 1);
  }

  /// A galloping search on one side, which takes one step if there is no tie.
  NDOPS_HOST_DEVICE std::int64_t equal_neighbours(std::int64_t offset, std::int64_t step, std::int64_t most) const {
    const auto differs = [&, key = sorted.at(offset)](std::int64_t i) { return sorted.at(offset + i * step) != key; };
    std::int64_t reach = 1;
    while (reach <= most && !differs(reach)) reach *= 2;
    return first_where(reach / 2 + 1, std::min(reach, most + 1), differs) - 1;
  }

  SortedKeys<T> sorted;
  Wrapping<T> highest_number;
  Ties ties;
  const void *positions, *dense_ranks;
  int width;
  double* out;
  std::int64_t out_stride;
};

template <class Backend>
void rank(Backend launch, const Operand& out, const Operand& sorted, const Operand& positions, int axis, Ties ties) {
  const ShapeInfo places(out.shape(), Dims::filled(out.rank(), 0).with(axis, 1));
  const Loop<3> loop =
      loop_over(sorted.layout, places, ShapeInfo(out.shape(), out.layout.strides().with(axis, 0))).merged();
  const Operand dense_ranks = launch->scratch(positions.dtype, ties == Ties::dense ? out.shape() : Shape{0});
  const int width = size_of(positions.dtype);
  switch_width(sorted.dtype, [&]<class T>(T) {
    const SortedKeys<T> keys{
        sorted.as<T>(), {sorted.dtype, false}, out.layout.extent(axis), sorted.layout.stride(axis)};
    if (ties == Ties::dense) {
      visit_all(launch, loop, MarkDistinct<T>{keys, dense_ranks.data, width});
      helpers::running_sums(launch, dense_ranks, dense_ranks, axis);
    }
    visit_all(launch, loop,
              WriteRank<T>{keys, highest_number_key<Wrapping<T>>(sorted.dtype), ties, positions.data, dense_ranks.data,
                           width, out.as<double>(), out.layout.stride(axis)});
  });
}

}  // namespace ndops::detail::statistic
