// The rotary position embedding (Su and others, 2021), in the form that both backends share. The sines and cosines are
// worked out in float64, once for all heads, and then a visit turns one pair.
#pragma once

#include <cmath>
#include <ndops/type_switch.hpp>

#include "ops/attention/helpers.hpp"
#include "ops/element/arithmetic.hpp"
#include "ops/engine/visit.hpp"

namespace ndops::detail::attending {

template <class Real>
struct Rotation {
  Real cosine, sine;
};

/// The offsets of its visits are the sequence, the place in it, and the pair.
template <class Real>
struct Tabulate {
  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t number) const {
    const double frequency = std::pow(base, -static_cast<double>(at[2]) / static_cast<double>(pairs));
    const double angle = positions[at[0] * sequence_stride + at[1] * place_stride] * frequency;
    table[number] = {static_cast<Real>(std::cos(angle)), static_cast<Real>(std::sin(angle))};
  }

  Rotation<Real>* table;
  const double* positions;
  std::int64_t sequence_stride, place_stride, pairs;
  double base;
};

/// The offsets of its visits are in the output, the input and the table.
template <class T>
struct Rotate {
  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t /*number*/) const {
    const Widened<T> first = widen(x[at[1]]), second = widen(x[at[1] + x_gap]);
    const Rotation<Widened<T>> by = table[at[2]];
    out[at[0]] = convert<T>(first * by.cosine - second * by.sine);
    out[at[0] + out_gap] = convert<T>(second * by.cosine + first * by.sine);
  }

  T* out;
  const T* x;
  const Rotation<Widened<T>>* table;
  /// From a pair's first element to its second.
  std::int64_t out_gap, x_gap;
};

template <class Backend>
void rope(Backend launch, const RopeJob& job) {
  const ShapeInfo& positions = job.positions.layout;
  const std::int64_t pairs = job.x.shape()[3] / 2, gap = job.interleaved ? 1 : pairs;
  const auto firsts = [&](const ShapeInfo& all) {
    return ShapeInfo(all.shape().with(3, pairs), all.strides().with(3, all.stride(3) * (job.interleaved ? 2 : 1)));
  };
  const ShapeInfo in_table({positions.extent(0), 1, positions.extent(1), pairs});
  switch_floating(job.x.dtype, [&]<class T>(T) {
    auto* const table = launch->template scratch<Rotation<Widened<T>>>(in_table.size());
    visit_all(launch, counted_loop(positions.extent(0), positions.extent(1), pairs),
              Tabulate<Widened<T>>{table, job.positions.as<double>(), positions.stride(0), positions.stride(1), pairs,
                                   job.base});
    visit_all(
        launch, loop_over(firsts(job.out.layout), firsts(job.x.layout), in_table).in_memory_order(0),
        Rotate<T>{job.out.as<T>(), job.x.as<T>(), table, gap * job.out.layout.stride(3), gap * job.x.layout.stride(3)});
  });
}

}  // namespace ndops::detail::attending
