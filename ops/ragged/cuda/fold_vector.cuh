// The folds of a vector's tiles. A warp takes a tile, in batches (pieces.cuh): each lane folds its piece, and a
// segmented scan across the lanes joins the pieces of a row.
#pragma once

#include "ops/engine/cuda/occupancy.cuh"
#include "ops/ragged/cuda/pieces.cuh"

namespace ndops::detail::ragged {

/// Loops over a monoid are unrolled only if it is cheap.
template <class Monoid>
inline constexpr bool kIsCheap =
    !std::same_as<Monoid, monoids::Spread> && !std::same_as<Monoid, monoids::FloatProduct> &&
    !std::same_as<Monoid, Exponentials<double>>;

/// For `__launch_bounds__`. A scan, which keeps its terms, needs the registers that wide elements do.
template <class Monoid>
constexpr int fold_blocks(bool is_wide) {
  return resident_blocks(kFoldThreads, !kIsCheap<Monoid> ? kCostlyFoldBlocks : is_wide ? kWideFoldBlocks : kFoldBlocks);
}

/// An element of a chunk, or if it is not the piece's, one that changes no state. That saves branches.
template <Scans Monoid, class Held>
__device__ __forceinline__ auto term_at(const Monoid& monoid, const Piece& piece, const Held* chunk, int i) {
  auto element = static_cast<Held>(monoid.lower(monoid.identity()));
  if (piece.has(i)) element = chunk[i];
  return monoid.lift(element);
}

template <class Monoid, class Held>
__device__ __forceinline__ auto fold_piece(const Monoid& monoid, const Piece& piece, const Held* chunk) {
  auto state = monoid.identity();
  piece.for_each_place<kIsCheap<Monoid>>([&](int i) {
    if constexpr (Scans<Monoid>) state = monoid.combine(state, term_at(monoid, piece, chunk, i));
    else if (piece.has(i)) state = monoid.combine(state, monoid.lift(chunk[i]));
  });
  return state;
}

/// With the top known first, each term takes less than a `combine`.
template <class Real>
__device__ __forceinline__ auto fold_piece(const Exponentials<Real>& monoid, const Piece& piece, const Real* chunk) {
  const Real lowest = monoid.identity().top;
  Real elements[kChunk], top = lowest, sum = 0;
  piece.for_each_place([&](int i) {
    const Real element = chunk[i];
    elements[i] = piece.has(i) ? element : lowest;
    top = std::fmax(top, elements[i]);
  });
  // If all are -inf, they add nothing.
  const Real shift = std::fmax(top, std::numeric_limits<Real>::lowest());
  piece.for_each_place([&](int i) { sum += reducers::exp_of_negative(elements[i] - shift); });
  return reducers::OnlineSoftmax<Real>{top, sum - 1};
}

/// The state of a row up to the end of this lane's piece, from that piece's own. Lane 0 passes in `carry` the state of
/// its row before the batch, and gets there the next batch's.
template <class Monoid, class State>
__device__ __forceinline__ State join_pieces(const Monoid& monoid, const Piece& piece, State state, State& carry) {
  if (lane_id() == 0) state = monoid.combine(carry, state);
  const int reach = piece.lanes_before();
  // Most rows have few pieces, and need few steps.
  const int longest = warp_max(reach);
  constexpr int kUnrolled = kIsCheap<Monoid> ? kWarp : 1;
#pragma unroll kUnrolled
  for (int distance = 1; distance < kWarp; distance *= 2) {
    if (distance > longest) break;
    const State earlier = shuffle_up(state, distance);
    if (reach >= distance) state = monoid.combine(earlier, state);
  }
  carry = shuffle_xor(piece.ends_its_row() ? monoid.identity() : state, kWarp - 1);
  return state;
}

/// In a scan, a tile in which a row ends leaves its tail to the next tile. So only long rows have carries, and are read
/// twice.
__device__ __forceinline__ Tile tile_to_scan(const Tiles& tiles, std::int64_t number) {
  Tile tile = tiles[number];
  const RowSpan moved{tiles.rows.offset(tile.first_row), tiles.rows.offset(tile.end_row)};
  if (number > 0 && tiles[number - 1].ends_a_row()) tile.elements.begin = moved.begin;
  if (tile.ends_a_row()) tile.elements.end = moved.end;
  return tile;
}

/// For a scan it folds only the tails.
template <class Monoid, class Held>
__global__ void __launch_bounds__(kFoldThreads, fold_blocks<Monoid>(sizeof(Held) == 8))
    reduce_tiles(const __grid_constant__ Fold<Monoid> fold) {
  const std::int64_t number = thread_in_grid() / kWarp;
  if (number >= fold.tiles.count || fold.tiles.rows.are_bad()) return;
  Tile tile = fold.tiles[number];
  auto carry = fold.monoid.identity();
  if (fold.scans()) {
    if (tile.ends_a_row()) {
      if (lane_id() == 0) fold.tails[number] = carry;
      return;
    }
    tile = tile_to_scan(fold.tiles, number);
  }
  for_each_batch(fold.tiles.rows, tile, [&](RowSpan elements, const Piece& piece) {
    const BatchBuffer<Held> buffer(elements);
    buffer.load(fold.x, fold.tiles.rows.length, fold.order);
    const auto state = join_pieces(fold.monoid, piece, fold_piece(fold.monoid, piece, buffer.chunk_of(piece)), carry);
    if (!piece.ends_its_row()) return;
    if (piece.row < tile.end_row) fold.end_row(number, tile, piece.row, 0, state);
    else if (piece.row == tile.end_row) fold.tails[number] = state;
  });
}

/// A float that is cut towards zero, and made odd if that was inexact, narrows to 16 bits as the double itself would.
__device__ __forceinline__ float rounded_to_odd(double value) {
  const float cut = __double2float_rz(value);
  return __uint_as_float(__float_as_uint(cut) | (double{cut} != value ? 1U : 0U));
}

/// Scans each tile from its carry. The last tiles go first, since the pass before has left some of them in L2.
/// With `WillNarrow` the results wait as floats for a store that narrows them to 16 bits, and must not round twice.
template <class Monoid, class Held, bool WillNarrow = false>
__global__ void __launch_bounds__(kFoldThreads, fold_blocks<Monoid>(true))
    scan_tiles(const __grid_constant__ Fold<Monoid> fold) {
  const std::int64_t number = fold.tiles.count - 1 - thread_in_grid() / kWarp;
  if (number < 0 || fold.tiles.rows.are_bad()) return;
  const Monoid& monoid = fold.monoid;
  const Tile tile = tile_to_scan(fold.tiles, number);
  const auto result_of = [&](const auto& state) {
    if constexpr (WillNarrow) return rounded_to_odd(monoid.lower(state));
    else return static_cast<Held>(monoid.lower(state));
  };
  auto carry = fold.tails[number];
  for_each_batch(fold.tiles.rows, tile, [&](RowSpan elements, const Piece& piece) {
    const BatchBuffer<Held> buffer(elements);
    buffer.load(fold.x, fold.tiles.rows.length, nullptr);
    Held* chunk = buffer.chunk_of(piece);
    auto own = monoid.identity(), state = lane_id() == 0 ? carry : own;
    decltype(own) terms[kChunk];
    piece.for_each_place([&](int i) { own = monoid.combine(own, terms[i] = term_at(monoid, piece, chunk, i)); });
    const auto before = shuffle_up(join_pieces(monoid, piece, own, carry), 1);
    if (piece.lanes_before() > 0) state = before;
    auto previous = result_of(state);
    piece.for_each_place([&](int i) {
      state = monoid.combine(state, terms[i]);
      const auto result = result_of(state);
      if (piece.has(i)) chunk[i] = fold.exclusive ? previous : result;
      previous = result;
    });
    buffer.store(fold.out);
  });
}

/// Turns each element into its share of its row's total. The tiles go in the order of `scan_tiles`.
template <class Real>
__global__ void __launch_bounds__(kFoldThreads)
    normalise_tiles(const __grid_constant__ Tiles tiles, const Matrix x, const Matrix out,
                    const reducers::OnlineSoftmax<Real>* totals) {
  const std::int64_t number = tiles.count - 1 - thread_in_grid() / kWarp;
  if (number < 0 || tiles.rows.are_bad()) return;
  const Tile tile = tiles[number];
  for_each_batch(tiles.rows, tile, [&](RowSpan elements, const Piece& piece) {
    const reducers::OnlineSoftmax<Real> total = totals[std::min(piece.row, tiles.rows.count - 1)];
    const BatchBuffer<Real> buffer(elements);
    buffer.load(x, tiles.rows.length, nullptr);
    Real* chunk = buffer.chunk_of(piece);
    const ShareOfTotal<Real> share_of(total);
    piece.for_each_place<kIsCheap<Exponentials<Real>>>([&](int i) {
      const Real share = share_of(piece.has(i) ? chunk[i] : 0);
      if (piece.has(i)) chunk[i] = share;
    });
    buffer.store(out);
  });
}

}  // namespace ndops::detail::ragged
