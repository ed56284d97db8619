// Passes carries between the tiles of a slice: decoupled look-back, over a Fenwick tree.
//
// In Merrill and Garland's look-back, how many tiles a block reads depends on timing, and so does the grouping of its
// float terms. Here each tile publishes one node of a fixed tree, and its carry is a fixed list of nodes. The order of
// operations then depends on the shape alone, so results repeat, and no tile waits for a serial chain.
//
// With radix r, tile k publishes the total of the r^j tiles that end at k, where j counts the trailing digits of k that
// equal r - 1. Its carry takes as many nodes of each size as that digit of k says. With radix 4:
//
//   tile     0   1   2   3     4   5   6   7     8   9   10   11     12   13   14   15
//   covers   0   1   2   0-3   4   5   6   4-7   8   9   10   8-11   12   13   14   0-15
//
// Tile 9 is 21 in base 4, so its carry is two nodes of four tiles and one of one: nodes 3, 7 and 8. A node has a value
// for each column.
#pragma once

#include "ops/scan/cuda/column_scan.cuh"
#include "ops/scan/tuning.hpp"

namespace ndops::detail::scanning {

/// A state as the 64-bit words that are published, in memory that starts as zeros. No word is 0, so each is its own
/// flag. A word is the complement of 8 bytes of the state. Only a NaN can have all those bits set, and it loses one of
/// them. A 64-bit integer has no value to spare, so it goes as two halves.
template <class State>
struct Published {
  static constexpr int kBytesPerWord = std::integral<State> ? 4 : 8;
  static constexpr int kWords = ceil_div(sizeof(State), kBytesPerWord);
  using Piece = UnsignedOfSize<kBytesPerWord>;

  __device__ __forceinline__ static std::uint64_t word_of(const State& state, int k) {
    Piece pieces[kWords] = {};
    std::memcpy(pieces, &state, sizeof(State));
    return std::max<std::uint64_t>(~std::uint64_t{pieces[k]}, 1);
  }
  __device__ __forceinline__ static State state_of(const std::uint64_t (&words)[kWords]) {
    Piece pieces[kWords];
#pragma unroll
    for (int k = 0; k < kWords; ++k) pieces[k] = static_cast<Piece>(~words[k]);
    State state;
    std::memcpy(&state, pieces, sizeof(State));
    return state;
  }
};

/// A tile's words have cache lines of their own.
inline constexpr int kWordsPerLine = 16;
template <class State>
__host__ __device__ constexpr int published_words(int width) {
  return round_up(width * Published<State>::kWords, kWordsPerLine);
}

template <class Operator>
class CarryTree {
  using State = typename Operator::State;

 public:
  __device__ __forceinline__ CarryTree(const Plan& plan, const Operator& op, ColumnScan<Operator>& columns)
      : plan_(plan), op_(op), columns_(columns) {}

  /// Publishes this tile's node, and returns the total of the slice's earlier tiles.
  __device__ __forceinline__ State exchange(State own_total, unsigned tile_in_slice, std::uint64_t* node) {
    const unsigned top_digit = (1U << plan_.radix_bits) - 1;
    // How many tiles back each of the carry's nodes is, the nearest first.
    __shared__ unsigned distances[128];
    int needed = 0;
    for (unsigned rest = tile_in_slice, shift = 0; rest != 0; rest >>= plan_.radix_bits, shift += plan_.radix_bits) {
      const unsigned m = threadIdx.x - needed;
      if (m < (rest & top_digit)) distances[threadIdx.x] = tile_in_slice + 1 - ((rest - m) << shift);
      needed += static_cast<int>(rest & top_digit);
    }
    __syncthreads();

    // Each trailing top digit brings in the nodes that this tile's own node covers. It is published as soon as they
    // are in, before any wait for the others.
    State carry = op_.identity();
    unsigned rest = tile_in_slice;
    bool published = false;
#pragma unroll 1
    for (int gathered = 0; !published || gathered < needed; rest >>= plan_.radix_bits) {
      if (!published && (rest & top_digit) != top_digit) {
        published = true;
        if (columns_.part == 0) publish(node, op_.combine(carry, own_total));
      }
      const int count = published ? needed - gathered : static_cast<int>(top_digit);
      if (count > 0) carry = op_.combine(gather(node, distances + gathered, count), carry);
      gathered += count;
    }
    return carry;
  }

 private:
  static constexpr int kPieces = Published<State>::kWords;
  static constexpr int kPolls = std::max(kWordsPolled / kPieces, 2);

  __device__ __forceinline__ void publish(volatile std::uint64_t* node, State state) const {
#pragma unroll
    for (int k = 0; k < kPieces; ++k) node[k * plan_.width + columns_.column] = Published<State>::word_of(state, k);
  }

  /// The total of `count` nodes, oldest first. The parts share them out in that order.
  __device__ __forceinline__ State gather(const std::uint64_t* node, const unsigned* distances, int count) {
    const int share = small_quotient(count + plan_.parts - 1, plan_.parts);
    const int end = max(count - (columns_.part + 1) * share, 0);
    const std::int64_t words_between = std::int64_t{plan_.tile_distance} * published_words<State>(plan_.width);
    const auto peek = [&](int source, int piece) -> std::uint64_t {
      const volatile std::uint64_t* words = node - distances[source] * words_between;
      return words[piece * plan_.width + columns_.column];
    };
    State total = op_.identity();
#pragma unroll 1
    for (int source = count - 1 - columns_.part * share; source >= end; source -= kPolls) {
      std::uint64_t seen[kPolls][kPieces];
#pragma unroll
      for (int u = 0; u < kPolls; ++u) {
#pragma unroll
        for (int k = 0; k < kPieces; ++k) seen[u][k] = source - u >= end ? peek(source - u, k) : 0;
      }
#pragma unroll
      for (int u = 0; u < kPolls; ++u) {
        if (source - u < end) break;
#pragma unroll
        for (int k = 0; k < kPieces; ++k) {
          while (seen[u][k] == 0) seen[u][k] = peek(source - u, k);
        }
        total = op_.combine(total, Published<State>::state_of(seen[u]));
      }
    }
    return columns_.combine(total).total;
  }

  const Plan& plan_;
  const Operator& op_;
  ColumnScan<Operator>& columns_;
};

}  // namespace ndops::detail::scanning
