// Segmented reductions and scans, in the form that both backends share.
//
// A tile's head is its part of the first row that ends in it, and its tail is what follows the last. A segmented scan
// of the tails gives each tile its carry: the state of its first row, as far as that lies in earlier tiles.
//
//   a reduction   folds the tiles, writing every row but their heads, and then joins each head to its carry
//   a scan        folds only the tails, finds the carries, and then scans each tile from its own
//
// The tiles depend only on the offsets, so the results repeat.
#pragma once

#include <ndops/type_switch.hpp>

#include "ops/engine/online_softmax.hpp"
#include "ops/engine/visit.hpp"
#include "ops/ragged/tiles.hpp"

namespace ndops::detail::ragged {

/// The monoid for softmax. Its states are the result, so it has no `lower`.
template <class Real>
struct Exponentials {
  using Value = Real;
  using State = reducers::OnlineSoftmax<Real>;
  NDOPS_HOST_DEVICE static State identity() { return State::none(); }
  NDOPS_HOST_DEVICE static State lift(Real x) { return {x, 0}; }
  NDOPS_HOST_DEVICE static State combine(State a, State b) { return a + b; }
};

template <class Monoid>
concept Lowers = requires(Monoid monoid) { monoid.lower(monoid.identity()); };
/// Scans are compiled only for the monoids that `ragged_scan` offers.
template <class Monoid>
concept Scans = Lowers<Monoid> && !std::same_as<Monoid, monoids::Mean> && !std::same_as<Monoid, monoids::Spread>;

/// An operand of rank 2.
struct Matrix {
  explicit Matrix(const Operand& x)
      : data(x.data), dtype(x.dtype), pitch(x.layout.stride(0)), stride(x.layout.stride(1)) {}
  NDOPS_HOST_DEVICE std::int64_t offset(std::int64_t row, std::int64_t column) const {
    return row * pitch + column * stride;
  }

  void* data;
  DType dtype;
  std::int64_t pitch, stride;
};

template <class Monoid>
struct Fold {
  using Value = typename Monoid::Value;
  using State = typename Monoid::State;

  template <class Backend>
  Fold(Backend launch, const RaggedFold& job, const Monoid& chosen, std::int64_t steps)
      : monoid(chosen),
        tiles(cut_into_tiles(launch, job.rows, steps)),
        width(job.x.layout.extent(1)),
        x(job.x),
        out(job.out),
        order(job.order),
        is_scan(job.scans),
        exclusive(job.exclusive),
        heads(launch->template scratch<State>(is_scan ? 0 : tiles.count * width)),
        tails(launch->template scratch<State>(tiles.count * width)) {}

  NDOPS_HOST_DEVICE bool scans() const { return Scans<Monoid> && is_scan; }

  NDOPS_HOST_DEVICE std::int64_t source(std::int64_t element, std::int64_t column) const {
    return x.offset(order != nullptr ? order[element] : element, column);
  }

  NDOPS_HOST_DEVICE void store(std::int64_t place, std::int64_t column, State state) const {
    if constexpr (Lowers<Monoid>) store_value(out.data, out.dtype, out.offset(place, column), monoid.lower(state));
    else static_cast<State*>(out.data)[place * width + column] = state;
  }

  /// Takes a reduction's state for the part of a row that ends in tile `number`.
  NDOPS_HOST_DEVICE void end_row(std::int64_t number, const Tile& tile, std::int64_t row, std::int64_t column,
                                 State state) const {
    if (row == tile.first_row) heads[number * width + column] = state;
    else store(row, column, state);
  }

  /// Uses a tile's carry, and returns the next tile's. A scan keeps it in the place of the tail.
  NDOPS_HOST_DEVICE State pass_carry(std::int64_t number, std::int64_t column, State carry) const {
    const Tile tile = tiles[number];
    const std::int64_t at = number * width + column;
    const State tail = tails[at];
    if (scans()) tails[at] = carry;
    else if (tile.ends_a_row()) store(tile.first_row, column, monoid.combine(carry, heads[at]));
    return tile.ends_a_row() ? tail : monoid.combine(carry, tail);
  }

  Monoid monoid;
  Tiles tiles;
  std::int64_t width;
  Matrix x, out;
  const std::int64_t* order;
  bool is_scan, exclusive;
  /// [tile, column].
  State *heads, *tails;
};

/// Calls `f` with a job's monoid.
template <class F>
void switch_monoid(const RaggedFold& job, F f) {
  if (job.how.kind >= Aggregate::variance) f(monoids::spread_for(job.how));
  else monoids::switch_monoid(job.how, job.x.dtype, f);
}

/// Turns an element into its share of its row, from the row's `Exponentials`.
template <class Real>
class ShareOfTotal {
 public:
  // A row with an infinity for its top is NaN throughout, as a dense one is.
  NDOPS_HOST_DEVICE explicit ShareOfTotal(reducers::OnlineSoftmax<Real> total)
      : top_(total.top), scale_(1 / (1 + total.rest + total.top * 0)) {}
  NDOPS_HOST_DEVICE Real operator()(Real x) const { return reducers::exp_of_negative(x - top_) * scale_; }

 private:
  Real top_, scale_;
};

/// Does that for the elements of a dense matrix.
template <class T>
struct Normalise {
  using Real = Widened<T>;
  struct Loaded {
    T element;
    reducers::OnlineSoftmax<Real> total;
  };

  NDOPS_HOST_DEVICE Loaded load(std::int64_t place, std::int64_t row) const { return {x[place], totals[row]}; }
  NDOPS_HOST_DEVICE void store(std::int64_t place, Loaded loaded) const {
    out[place] = convert<T>(ShareOfTotal<Real>(loaded.total)(widen(loaded.element)));
  }

  /// For a matrix, whose elements' rows are in `numbers`. The offsets are the element, and the column.
  NDOPS_HOST_DEVICE void operator()(const Offsets<2>& at, std::int64_t place) const {
    if (!rows.are_bad()) store(place, load(place, numbers[at[0]] * width + at[1]));
  }

  T* out;
  const T* x;
  const reducers::OnlineSoftmax<Real>* totals;
  RaggedRows rows;
  const std::int64_t* numbers;
  std::int64_t width;
};

/// `fold(job, monoid)` is the backend's, and returns its tiles. So is `normalise_vector(tiles, normalise)`.
template <class Backend, class RunFold, class NormaliseVector>
void softmax(Backend launch, const Operand& out, const Operand& x, const RaggedRows& rows, RunFold fold,
             NormaliseVector normalise_vector) {
  switch_floating(x.dtype, [&]<class T>(T) {
    using Monoid = Exponentials<Widened<T>>;
    const std::int64_t width = x.layout.extent(1);
    auto* totals = launch->template scratch<typename Monoid::State>(rows.count * width);
    const Operand numbers = launch->scratch(DType::int64, {width > 1 ? rows.length : 0});
    const Tiles tiles = fold(RaggedFold{rows, x, {out, totals}, {}}, Monoid());
    const Normalise<T> normalise{out.as<T>(), x.as<T>(), totals, rows, numbers.as<std::int64_t>(), width};
    if (width == 1) return normalise_vector(tiles, normalise);
    helpers::spread_rows(launch, numbers, rows, nullptr);
    visit_all(launch, counted_loop(rows.length, width), normalise);
  });
}

}  // namespace ndops::detail::ragged
