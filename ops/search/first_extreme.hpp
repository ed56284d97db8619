// The reducer behind argmax, argmin and ismax.
#pragma once

#include "ops/element/storage_switch.hpp"
#include "ops/search/helpers.hpp"

namespace ndops::detail {

template <class OrderedKey>
struct FirstHighest {
  using Order = Extreme<OrderedKey>;
  struct State {
    OrderedKey rank;
    std::int64_t position;
  };

  /// The lowest rank wins only where every element has it, and then position 0 is the answer.
  NDOPS_HOST_DEVICE static State identity() { return {Order::lowest(), 0}; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) {
    return Order::beats(b.rank, a.rank) || (!Order::beats(a.rank, b.rank) && b.position < a.position) ? b : a;
  }
  NDOPS_HOST_DEVICE void store(void* out, std::int64_t offset, State state) const {
    if (narrow) static_cast<std::uint8_t*>(out)[offset] = static_cast<std::uint8_t>(state.position);
    else static_cast<std::int64_t*>(out)[offset] = state.position;
  }

  bool narrow;
};

template <class T>
struct FirstExtreme : FirstHighest<typename Extreme<T>::OrderedKey> {
  using Value = T;
  using OrderedKey = typename Extreme<T>::OrderedKey;
  using Merger = FirstHighest<OrderedKey>;
  static constexpr bool kWantsPositions = true;

  /// A narrow integer's rank shares a word with the complement of its number, so that one `max` keeps both.
  static constexpr bool kShares = !Floating<T> && sizeof(T) <= 2;
  static constexpr int kNumberBits = kShares ? 32 - 8 * sizeof(T) : 0;
  static constexpr unsigned kLastNumber = (1U << kNumberBits) - 1;
  struct Partial {
    OrderedKey rank;
    int number;
  };

  NDOPS_HOST_DEVICE static Partial start() { return {kShares ? kLastNumber : Extreme<T>::lowest(), 0}; }
  NDOPS_HOST_DEVICE void add(Partial& best, T value, int number) const {
    const OrderedKey rank = extreme.ordered_key(value);
    if constexpr (kShares) best.rank = std::max(best.rank, (rank << kNumberBits) + (kLastNumber - number));
    else if (Extreme<T>::beats(rank, best.rank)) best = {rank, number};
  }
  NDOPS_HOST_DEVICE static typename Merger::State finish(Partial best, std::int64_t first, std::int64_t index_stride) {
    if constexpr (kShares) best = {best.rank >> kNumberBits, static_cast<int>(~best.rank & kLastNumber)};
    return {best.rank, first + best.number * index_stride};
  }

  Extreme<T> extreme;
};

/// Calls `f` with the reducer for a job.
template <class F>
void switch_first_extreme(const Reduction& job, Seek seek, F f) {
  switch_storage(job.in.dtype,
                 [&]<class T>(T) { f(FirstExtreme<T>{{job.out.dtype == DType::uint8}, {job.in.dtype, seek}}); });
}

}  // namespace ndops::detail
