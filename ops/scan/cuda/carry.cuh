// Combines values down the columns of a tile, and across the tiles of a lane.
//
// The carry is a Fenwick tree. Chunk k publishes one vector: the total of the radix^j chunks that end at k, where j
// counts k's trailing top digits. Its own carry is then a sum of (digit sum of k) such vectors. So there is no serial
// chain, and the order of operations depends on the shape alone, which makes float results repeatable.
#pragma once

#include "ops/scan/cuda/plan.cuh"

namespace ndops::scanning {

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
class Columns {
  using State = typename Operator::State;

 public:
  __device__ __forceinline__ Columns(const Plan& plan, const Operator& op)
      : plan_(plan),
        op_(op),
        segment(small_quotient(threadIdx.x, plan.width)),
        column(static_cast<int>(threadIdx.x) - segment * plan.width) {}

  struct Combined {
    State before, total;
  };

  /// Combines one value from each segment of this column. `before` covers the segments from `first` up to this one.
  /// The segments after this one start from `last_first` or later.
  __device__ __forceinline__ Combined combine(State value, int first = 0, int last_first = 0) {
    __shared__ State partials[2][kThreads];
    State* shared = partials[turn_ ^= 1];
    const int width = plan_.width;
    const bool narrow = width < kWarp;
    State in_warp = op_.identity();
    if (narrow) {  // combine within each warp first, and then over the warps
      const int reach = min(lane_id(), (segment - last_first) * width);
      for (int distance = width; distance < kWarp; distance *= 2) {
        const State earlier = shuffle_up(value, distance);
        if (distance <= reach) value = op_.combine(earlier, value);
      }
      const State previous = shuffle_up(value, width);
      if (lane_id() >= width) in_warp = previous;
    }
    const int group = narrow ? warp_id() : segment;
    const int groups = narrow ? kThreads / kWarp : plan_.segments;
    if (narrow ? lane_id() >= kWarp - width : group < groups) shared[group * width + column] = value;
    __syncthreads();

    Combined result{op_.identity(), op_.identity()};
#pragma unroll 4
    for (int g = narrow ? (first * width + column) / kWarp : first; g < groups; ++g) {
      if (g == group) result.before = result.total;
      result.total = op_.combine(result.total, shared[g * width + column]);
    }
    result.before = op_.combine(result.before, in_warp);
    return result;
  }

  /// Publishes this chunk's node of the tree at `slot`, and returns the total of all the earlier chunks.
  __device__ __forceinline__ State exchange_carry(State own_total, unsigned chunk, std::uint64_t* slot) {
    const unsigned top = (1U << plan_.radix_bits) - 1;
    // How many chunks back each of the carry's vectors was published, the nearest first.
    __shared__ unsigned distances[128];
    int needed = 0;
    for (unsigned rest = chunk, shift = 0; rest != 0; rest >>= plan_.radix_bits, shift += plan_.radix_bits) {
      const unsigned m = threadIdx.x - needed;
      if (m < (rest & top)) distances[threadIdx.x] = chunk + 1 - ((rest - m) << shift);
      needed += static_cast<int>(rest & top);
    }
    __syncthreads();

    // Publish before waiting for anything outside this chunk's own subtree.
    State carry = op_.identity();
    unsigned rest = chunk;
    bool published = false;
#pragma unroll 1
    for (int done = 0; !published || done < needed; rest >>= plan_.radix_bits) {
      if (!published && (rest & top) != top) {
        published = true;
        if (segment == 0) publish(slot, op_.combine(carry, own_total));
      }
      const int count = published ? needed - done : static_cast<int>(top);
      if (count > 0) carry = op_.combine(gather(slot, distances + done, count), carry);
      done += count;
    }
    return carry;
  }

 private:
  static constexpr int kPieces = Published<State>::kWords;
  static constexpr int kPolls = std::max(8 / kPieces, 2);

  __device__ __forceinline__ void publish(volatile std::uint64_t* slot, State state) const {
#pragma unroll
    for (int k = 0; k < kPieces; ++k) slot[k * plan_.width + column] = Published<State>::word_of(state, k);
  }

  /// The total of `count` published vectors, oldest first. The segments share them out in that order.
  __device__ __forceinline__ State gather(const std::uint64_t* slot, const unsigned* distances, int count) {
    const int share = small_quotient(count + plan_.segments - 1, plan_.segments);
    const int end = max(count - (segment + 1) * share, 0);
    const std::int64_t chunk_words = std::int64_t{plan_.strips} * published_words<State>(plan_.width);
    const auto peek = [&](int source, int piece) -> std::uint64_t {
      const volatile std::uint64_t* words = slot - distances[source] * chunk_words;
      return words[piece * plan_.width + column];
    };
    State total = op_.identity();
#pragma unroll 1
    for (int source = count - 1 - segment * share; source >= end; source -= kPolls) {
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
    return combine(total).total;
  }

  const Plan& plan_;
  const Operator& op_;
  int turn_ = 0;

 public:
  const int segment, column;
};

}  // namespace ndops::scanning
