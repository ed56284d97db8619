// The inner loops of the CPU's scans.
#pragma once

#include "ops/engine/cpu/tile.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/scan/operators.hpp"

namespace ndops::detail::scanning {

template <class T>
struct Rows {
  T* operator[](std::int64_t row) const { return first + row * pitch; }

  T* first;
  std::int64_t pitch;
};

/// A carry covers a slice's earlier chunks, and a total its own chunk so far.
template <class Operator>
class ScanTile {
 public:
  using T = typename Operator::Value;
  using State = typename Operator::State;

  ScanTile(Operator op, TileShape shape, Rows<T> out, Rows<const T> values, Rows<const T> weights, bool exclusive)
      : op_(op), shape_(shape), out_(out), values_(values), weights_(weights), exclusive_(exclusive) {}

  /// Each row is a slice. Several are whole ones, which all start from the same state.
  void scan_rows(State carry, State& total) const {
    const ScanTile tile = *this;  // a copy, which no store can alias
    const State start = total;
    State end = start;
    for (std::int64_t r = 0; r < tile.shape_.rows; ++r) {
      const auto write = [&](std::int64_t c, State state) { tile.out_[r][c] = tile.op_.lower(state); };
      end = tile.exclusive_ ? tile.template along_row<true>(r, carry, start, write)
                            : tile.template along_row<false>(r, carry, start, write);
    }
    total = end;
  }
  void total_row(State& total) const {
    total = along_row<false>(0, total, total, [](std::int64_t, State) {});
  }

  /// Each column is a slice.
  void scan_columns(const State* carries, State* totals) const {
    vectorised([tile = *this, carries, totals] {
      tile.down_columns(totals, [&](std::int64_t r, std::int64_t c, State before, State after) {
        tile.out_[r][c] = tile.op_.lower(tile.op_.combine(carries[c], tile.exclusive_ ? before : after));
      });
    });
  }
  void total_columns(State* totals) const {
    vectorised([tile = *this, totals] { tile.down_columns(totals, [](auto...) {}); });
  }

 private:
  /// Float arithmetic is slow to give its result, so it joins a few elements before it waits for the total.
  static constexpr int kJoined = Floating<T> ? 4 : 1;
  static constexpr bool kSeeksFloat = Floating<T> && requires(Operator op) { op.extreme; };

  State lift(std::int64_t r, std::int64_t c) const { return op_.lift(values_[r][c], weights_[r][c]); }

  template <bool Exclusive, class Write>
  State along_row(std::int64_t r, State carry, State total, Write write) const {
    const auto advance = [&]<int Count>(std::int64_t c) {
      State prefixes[Count]{lift(r, c)};
      for (int i = 1; i < Count; ++i) prefixes[i] = op_.combine(prefixes[i - 1], lift(r, c + i));
      const State before = op_.combine(carry, total);
      for (int i = 0; i < Count; ++i) {
        write(c + i, Exclusive && i == 0 ? before : op_.combine(before, prefixes[i - (Exclusive ? 1 : 0)]));
      }
      total = op_.combine(total, prefixes[Count - 1]);
    };
    std::int64_t c = 0;
    for (; c + kJoined <= shape_.columns; c += kJoined) advance.template operator()<kJoined>(c);
    for (; c < shape_.columns; ++c) advance.template operator()<1>(c);
    return total;
  }

  /// A running extreme seldom changes, so a branch costs less than waiting for each comparison.
  template <bool Exclusive, class Write>
    requires kSeeksFloat
  State along_row(std::int64_t r, State carry, State total, Write write) const {
    State best = op_.combine(carry, total);
    for (std::int64_t c = 0; c < shape_.columns; ++c) {
      const State key = lift(r, c), before = best;
      if (__builtin_expect_with_probability(Extreme<T>::beats(key, best), false, 0.999)) best = key;
      write(c, Exclusive ? before : best);
    }
    return best;
  }

  template <class Write>
  void down_columns(State* __restrict totals, Write write) const {
    for (std::int64_t r = 0; r < shape_.rows; ++r) {
      for (std::int64_t c = 0; c < shape_.columns; ++c) {
        const State before = totals[c], after = op_.combine(before, lift(r, c));
        totals[c] = after;
        write(r, c, before, after);
      }
    }
  }

  Operator op_;
  TileShape shape_;
  Rows<T> out_;
  Rows<const T> values_, weights_;
  bool exclusive_;
};

}  // namespace ndops::detail::scanning
