// Resampling by a triangle filter or by the nearest neighbour, in the form that both backends share. The filter's taps
// are tabulated for each new row and each new column, and then a visit works out one pixel.
#pragma once

#include <cmath>
#include <ndops/type_switch.hpp>

#include "ops/element/arithmetic.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/visit.hpp"
#include "ops/image/helpers.hpp"
#include "ops/image/pixels.hpp"

namespace ndops::detail::imaging {

/// The old places that count towards a new one. None has a weight of 0, which would turn an infinity into NaN.
struct Taps {
  std::int64_t first, count;
};

/// One axis's taps. A visit fills in those of one new place, in integers, so that both backends find the same.
template <class Real>
struct Filter {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t place) const {
    // In these units, an old pixel is twice `new_extent` wide, and a new one twice `old_extent`.
    const std::int64_t centre = (2 * place + 1) * old_extent, pixel = 2 * new_extent;
    if (radius == 0) {
      taps[place] = {centre / pixel, 1};
      return;
    }
    const auto height = [&](std::int64_t tap) {
      const std::int64_t distance = (2 * tap + 1) * new_extent - centre;
      return tap < 0 || tap >= old_extent ? 0 : radius - (distance < 0 ? -distance : distance);
    };
    std::int64_t first = centre / pixel, count = 0;
    while (height(first - 1) > 0) --first;
    double total = 0;
    for (; height(first + count) > 0; ++count) total += static_cast<double>(height(first + count));
    for (std::int64_t i = 0; i < count; ++i)
      weights[place * pitch + i] = static_cast<Real>(static_cast<double>(height(first + i)) / total);
    taps[place] = {first, count};
  }

  std::int64_t old_extent, new_extent;
  /// Half the triangle's base, or 0 for the nearest neighbour.
  std::int64_t radius;
  /// That of the old axis.
  std::int64_t stride;
  Taps* taps;
  /// A row of `pitch` for each new place.
  Real* weights;
  std::int64_t pitch;
};

template <class Real, class Backend>
Filter<Real> filter_for(Backend launch, const ResizeJob& job, int axis) {
  const std::int64_t old_extent = job.x.layout.extent(axis), new_extent = job.out.layout.extent(axis);
  const std::int64_t widest = job.antialias ? std::max(old_extent, new_extent) : new_extent;
  const std::int64_t radius = job.method == ResizeMethod::nearest ? 0 : 2 * widest,
                     pitch = ceil_div(radius, new_extent);
  const Filter<Real> filter{old_extent,
                            new_extent,
                            radius,
                            job.x.layout.stride(axis),
                            launch->template scratch<Taps>(new_extent),
                            launch->template scratch<Real>(new_extent * pitch),
                            pitch};
  visit_all(launch, counted_loop(new_extent), filter);
  return filter;
}

template <class Bits>
struct Nearest {
  NDOPS_HOST_DEVICE void operator()(const Offsets<4>& at, std::int64_t /*number*/) const {
    out[at[0]] = x[at[1] + down.taps[at[2]].first * down.stride + across.taps[at[3]].first * across.stride];
  }

  Bits* out;
  const Bits* x;
  Filter<float> down, across;
};

template <class T>
struct Interpolate {
  using Real = Widened<T>;

  NDOPS_HOST_DEVICE void operator()(const Offsets<4>& at, std::int64_t /*number*/) const {
    const Taps rows = down.taps[at[2]], columns = across.taps[at[3]];
    const Real* const of_rows = down.weights + at[2] * down.pitch;
    const Real* const of_columns = across.weights + at[3] * across.pitch;
    const T* const corner = x + at[1] + rows.first * down.stride + columns.first * across.stride;
    Real sum = 0;
    for (std::int64_t i = 0; i < rows.count; ++i) {
      Real line = 0;
      for (std::int64_t j = 0; j < columns.count; ++j)
        line += of_columns[j] * widen(corner[i * down.stride + j * across.stride]);
      sum += of_rows[i] * line;
    }
    out[at[0]] = convert<T>(sum);
  }

  T* out;
  const T* x;
  Filter<Real> down, across;
};

/// The same where no filter has more than two taps, for a strip of pixels whose loads are all in flight together.
template <class T>
struct Bilinear : Interpolate<T> {
  using Real = Widened<T>;

  NDOPS_HOST_DEVICE void operator()(const Offsets<4>& at, std::int64_t /*number*/) const {
    const auto &down = this->down, &across = this->across;
    const Taps columns = across.taps[at[3]];
    const Real* const of_columns = across.weights + at[3] * 2;
    const T* const first_column = this->x + at[1] + columns.first * across.stride;
    Real sums[kStrip];
    for (int p = 0; p < kStrip; ++p) {
      const std::int64_t row = at[2] + p < down.new_extent ? at[2] + p : at[2];
      const Taps rows = down.taps[row];
      const auto along = [&](const T* line) {
        return weighted(of_columns, columns.count, widen(line[0]), widen(line[columns.count > 1 ? across.stride : 0]));
      };
      const T* const top = first_column + rows.first * down.stride;
      sums[p] =
          weighted(down.weights + row * 2, rows.count, along(top), along(top + (rows.count > 1 ? down.stride : 0)));
    }
    for (int p = 0; p < kStrip; ++p) {
      if (at[2] + p < down.new_extent) this->out[at[0] + p * out_stride] = convert<T>(sums[p]);
    }
  }

  NDOPS_HOST_DEVICE static Real weighted(const Real* weights, std::int64_t count, Real first, Real second) {
    return count > 1 ? weights[0] * first + weights[1] * second : first;
  }

  std::int64_t out_stride;
};

template <class Backend>
void resize_at_once(Backend launch, const ResizeJob& job) {
  const auto pixels = [&](int step) { return loop_over_pixels(job.out.layout, job.x.layout, step); };
  if (job.method == ResizeMethod::nearest) {
    const Filter<float> down = filter_for<float>(launch, job, -2), across = filter_for<float>(launch, job, -1);
    switch_width(job.x.dtype, [&]<class Bits>(Bits) {
      visit_all(launch, pixels(1), Nearest<Bits>{job.out.as<Bits>(), job.x.as<Bits>(), down, across});
    });
    return;
  }
  switch_floating(job.x.dtype, [&]<class T>(T) {
    const Interpolate<T> pixel{job.out.as<T>(), job.x.as<T>(), filter_for<Widened<T>>(launch, job, -2),
                               filter_for<Widened<T>>(launch, job, -1)};
    if (pixel.down.pitch != 2 || pixel.across.pitch != 2) return visit_all(launch, pixels(1), pixel);
    visit_all(launch, pixels(kStrip), Bilinear<T>{pixel, job.out.layout.stride(-2)});
  });
}

template <class Backend>
void resize(Backend launch, const ResizeJob& job) {
  const Shape &from = job.x.shape(), &to = job.out.shape();
  const Shape least = to.with(-2, std::min(from[-2], to[-2])).with(-1, std::min(from[-1], to[-1]));
  if (!job.antialias || least == from || least == to) return resize_at_once(launch, job);

  // One axis shrinks and the other grows. At once, the wide filter would run again for each new place of the other.
  const DType wide = size_of(job.x.dtype) == 2 ? DType::float32 : job.x.dtype;
  const auto widened = [&](const Operand& array) {
    return array.dtype == wide ? array : launch->scratch(wide, array.shape());
  };
  const Operand x = widened(job.x), between = launch->scratch(wide, least), out = widened(job.out);
  helpers::copy_or_cast(launch, x, job.x);
  resize_at_once(launch, {between, x, job.method, true});
  resize_at_once(launch, {out, between, job.method, true});
  helpers::copy_or_cast(launch, job.out, out);
}

}  // namespace ndops::detail::imaging
