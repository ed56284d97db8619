// Rolling reductions after van Herk, and Gil and Werman, in the form that both backends share.
//
// A visit makes the results that start in one chunk. Each is a suffix of that chunk, then a middle that they all share,
// and then a prefix of what follows:
//
//   | s s s s | m m m m | m m m m | m m p p | p . . . |
//
// The middle's whole chunks are a rolling reduction of the chunks' totals, which is the same job, several times
// smaller. Nothing is ever subtracted, so an element affects only the windows that hold it.
#pragma once

#include "ops/engine/visit.hpp"
#include "ops/statistic/helpers.hpp"

namespace ndops::detail::statistic {

inline constexpr int kChunk = 8;

/// Elements, or else a monoid's States, as [outer, length, inner].
struct Sequences {
  NDOPS_HOST_DEVICE std::int64_t offset(const Offsets<3>& at, std::int64_t place) const {
    return (at[0] * length + place) * inner + at[2];
  }

  void* data;
  bool holds_states;
  DType dtype;
  std::int64_t length, inner;
};

/// The offsets of its visits are the outer position, the chunk, and the inner position.
template <class Monoid>
struct Roll {
  using State = typename Monoid::State;

  /// The `count` states from `first` on. The others repeat the first.
  NDOPS_HOST_DEVICE void load(State (&states)[kChunk], const Offsets<3>& at, std::int64_t first,
                              std::int64_t count) const {
    const std::int64_t start = in.offset(at, first);
    std::int64_t offsets[kChunk];
    for (int i = 0; i < kChunk; ++i) offsets[i] = start + (i < count ? i : 0) * in.inner;
    if (in.holds_states) {
      for (int i = 0; i < kChunk; ++i) states[i] = static_cast<const State*>(in.data)[offsets[i]];
    } else {
      typename Monoid::Value values[kChunk];
      load_values(values, in.data, in.dtype, offsets);
      for (int i = 0; i < kChunk; ++i) states[i] = monoid.lift(values[i]);
    }
  }

  NDOPS_HOST_DEVICE State total(const Offsets<3>& at, std::int64_t first, std::int64_t count) const {
    State states[kChunk], state = monoid.identity();
    if (count > 0) load(states, at, first, count);
    for (int i = 0; i < kChunk && i < count; ++i) state = monoid.combine(state, states[i]);
    return state;
  }

  NDOPS_HOST_DEVICE void operator()(const Offsets<3>& at, std::int64_t number) const {
    const std::int64_t first = at[1] * chunk, count = std::min<std::int64_t>(chunk, out.length - first);
    if (makes_totals) {
      static_cast<State*>(out.data)[number] = total(at, first, chunk);
      return;
    }
    State suffixes[kChunk], later[kChunk];
    load(suffixes, at, first, chunk);
    for (int i = kChunk - 2; i >= 0; --i) {
      if (i + 1 < chunk) suffixes[i] = monoid.combine(suffixes[i], suffixes[i + 1]);
    }
    State rest = total(at, first + window - left_over, left_over);
    if (middles.data != nullptr)
      rest = monoid.combine(static_cast<State*>(middles.data)[middles.offset(at, at[1] + 1)], rest);
    if (count > 1) load(later, at, first + window, count - 1);
    for (int i = 0; i < kChunk && i < count; ++i) {
      if (i > 0) rest = monoid.combine(rest, later[i - 1]);
      const State state = monoid.combine(suffixes[i], rest);
      if (out.holds_states) static_cast<State*>(out.data)[out.offset(at, first + i)] = state;
      else store_value(out.data, out.dtype, out.offset(at, first + i), monoid.lower(state));
    }
  }

  Monoid monoid;
  Sequences in, out, middles;
  std::int64_t window;
  /// A chunk is no longer than the window, and the window ends with `left_over` of one.
  int chunk, left_over;
  bool makes_totals;
};

template <class Backend, class Monoid>
void roll(Backend launch, const Monoid& monoid, std::int64_t outer, const Sequences& in, const Sequences& out) {
  const std::int64_t window = in.length - out.length + 1, chunk = std::min<std::int64_t>(window, kChunk);
  const auto states = [&](std::int64_t length) {
    return Sequences{
        launch->template scratch<typename Monoid::State>(outer * length * in.inner), true, {}, length, in.inner};
  };
  Roll<Monoid> f{monoid, in, {}, {}, window, static_cast<int>(chunk), static_cast<int>(window % chunk), true};
  if (const std::int64_t whole_chunks = window / chunk - 1; whole_chunks > 0) {
    f.middles = f.out = states(in.length / chunk);
    visit_all(launch, counted_loop(outer, f.out.length, in.inner), f);
    if (whole_chunks > 1) roll(launch, monoid, outer, f.out, f.middles = states(f.out.length - whole_chunks + 1));
  }
  f.out = out;
  f.makes_totals = false;
  visit_all(launch, counted_loop(outer, ceil_div(out.length, chunk), in.inner), f);
}

template <class Backend>
void rolling(Backend launch, const Operand& out, const Operand& x, const Aggregation& how) {
  const auto sequences = [](const Operand& array) {
    return Sequences{array.data, false, array.dtype, array.layout.extent(1), array.layout.extent(2)};
  };
  monoids::switch_monoid(how, x.dtype, [&](const auto& monoid) {
    roll(launch, monoid, x.layout.extent(0), sequences(x), sequences(out));
  });
}

}  // namespace ndops::detail::statistic
