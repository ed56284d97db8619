// Direct pooling, in the form that both backends share. A visit folds the part of one window that is inside the image.
#pragma once

#include "ops/element/extreme.hpp"
#include "ops/element/storage_switch.hpp"
#include "ops/engine/visit.hpp"
#include "ops/image/helpers.hpp"
#include "ops/image/pixels.hpp"

namespace ndops::detail::imaging {

template <class T>
struct Maximum {
  using State = typename Extreme<T>::OrderedKey;
  NDOPS_HOST_DEVICE static State start() { return Extreme<T>::lowest(); }
  NDOPS_HOST_DEVICE State add(State top, T value) const {
    const State key = order.ordered_key(value), larger = key > top ? key : top;
    return key != key ? key : larger;
  }
  NDOPS_HOST_DEVICE T finish(State top, std::int64_t /*count*/) const { return order.value(top); }

  Extreme<T> order;
};

template <class T>
struct Average {
  using State = double;
  NDOPS_HOST_DEVICE static State start() { return 0; }
  NDOPS_HOST_DEVICE static State add(State sum, T value) { return sum + convert<double>(value); }
  NDOPS_HOST_DEVICE static T finish(State sum, std::int64_t count) {
    return convert<T>(sum / static_cast<double>(count));
  }
};

/// The windows along one axis of an image.
struct PoolAxis {
  NDOPS_HOST_DEVICE std::int64_t first(std::int64_t place) const {
    const std::int64_t start = place * window.stride - window.padding;
    return start < 0 ? 0 : start;
  }
  NDOPS_HOST_DEVICE std::int64_t last(std::int64_t place) const {
    const std::int64_t end = place * window.stride - window.padding + window.size;
    return end > extent ? extent : end;
  }

  Window window;
  std::int64_t extent, stride;
};

template <class T, class Fold>
struct Pool {
  NDOPS_HOST_DEVICE void operator()(const Offsets<4>& at, std::int64_t /*number*/) const {
    const std::int64_t top = down.first(at[2]), bottom = down.last(at[2]);
    const std::int64_t left = across.first(at[3]), right = across.last(at[3]);
    typename Fold::State state = fold.start();
    for (std::int64_t row = top; row < bottom; ++row) {
      const T* const line = x + at[1] + row * down.stride;
      for (std::int64_t column = left; column < right; ++column) state = fold.add(state, line[column * across.stride]);
    }
    out[at[0]] = fold.finish(state, (bottom - top) * (right - left));
  }

  T* out;
  const T* x;
  PoolAxis down, across;
  Fold fold;
};

template <class Backend>
void pool(Backend launch, const PoolJob& job) {
  const auto run = [&]<class T, class Fold>(T, Fold fold) {
    const auto axis = [&](int i) { return PoolAxis{job.windows[i], job.x.shape()[2 + i], job.x.layout.stride(2 + i)}; };
    visit_all(launch, loop_over_pixels(job.out.layout, job.x.layout),
              Pool<T, Fold>{job.out.as<T>(), job.x.as<T>(), axis(0), axis(1), fold});
  };
  if (job.averages) switch_floating(job.x.dtype, [&]<class T>(T) { run(T{}, Average<T>()); });
  else switch_storage(job.x.dtype, [&]<class T>(T) { run(T{}, Maximum<T>{{job.x.dtype, Seek::maximum}}); });
}

}  // namespace ndops::detail::imaging
