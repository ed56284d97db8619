// A warp's walk through a tile of a vector (../tiles.hpp), a batch of 32 pieces at a time.
//
// A batch's elements are cut into chunks of 15, and at the end of each row. That leaves pieces, one for each lane, of
// which none has elements of two rows. An empty row has an empty piece. The elements pass through shared memory, so
// that loads and stores are coalesced, and since the chunk is odd the lanes read their pieces with no bank conflicts.
//
//   rows      | a a a a a a | b b b b | c c c c c c |
//   chunks    |         |         |         |       |
//   pieces    | 0       | 1 | 2   | 3 | 4   | 5     |
//
// Where 32 rows together are each much shorter than a chunk, each is one piece, with a short chunk of its own.
#pragma once

#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/ptx.cuh"
#include "ops/engine/cuda/warp.cuh"
#include "ops/ragged/fold.hpp"
#include "ops/ragged/tuning.hpp"

namespace ndops::detail::ragged {

/// A lane's part of a batch.
struct Piece {
  __device__ __forceinline__ bool has(int i) const { return (members >> i & 1) != 0; }
  __device__ __forceinline__ bool ends_its_row() const { return (row_ends >> lane_id() & 1) != 0; }
  /// How many lower lanes have a piece of the same row.
  __device__ __forceinline__ int lanes_before() const {
    return lane_id() - (kWarp - __clz(row_ends & ((1U << lane_id()) - 1)));
  }

  /// Calls `f(i)` for each place of the chunk. With `Unrolled`, each `i` is a constant.
  template <bool Unrolled = true, class F>
  __device__ __forceinline__ void for_each_place(F f) const {
    constexpr int kUnrolled = Unrolled ? kChunk : 1;
#pragma unroll kUnrolled
    for (int i = 0; i < kChunk; ++i) {
      if (i == kShortChunk && has_short_chunk) break;
      f(i);
    }
  }

  /// It is past the tile's `end_row` for a lane that has nothing to do.
  std::int64_t row;
  /// Where in the batch its chunk starts, and where it ends itself.
  int chunk, end;
  /// A bit for each element of the chunk that is its own.
  unsigned members;
  /// A bit for each lane whose piece is its row's last in the tile.
  unsigned row_ends;
  bool has_short_chunk;
};

/// `end` is where this lane's row ends in the batch, and lane 0 has the batch's `first_row`.
__device__ __forceinline__ Piece own_piece(std::int64_t first_row, int end) {
  const int lower_end = __shfl_up_sync(kWholeWarp, end, 1), begin = lane_id() > 0 ? lower_end : 0;
  if (!__any_sync(kWholeWarp, end - begin > kShortChunk))
    return {first_row + lane_id(), begin, end, (1U << (end - begin)) - 1, kWholeWarp, true};

  // Each lane places the last piece of its row. Before it come those of the earlier rows, and one for each chunk.
  const unsigned last_piece = lane_id() + static_cast<unsigned>(max(end - 1, 0)) / kChunk;
  const unsigned row_ends = warp_or(last_piece < kWarp ? 1U << last_piece : 0);
  const int ended = __popc(row_ends & ((1U << lane_id()) - 1)), chunk = (lane_id() - ended) * kChunk;
  const int low = max(__shfl_sync(kWholeWarp, begin, ended) - chunk, 0);
  const int high = min(__shfl_sync(kWholeWarp, end, ended) - chunk, kChunk);
  return {first_row + ended, chunk, chunk + high, (1U << high) - (1U << low), row_ends, false};
}

/// Calls `f(the batch's elements, this lane's piece)` for each batch, in order.
template <class F>
__device__ __forceinline__ void for_each_batch(const RaggedRows& rows, const Tile& tile, F f) {
  const auto ending = static_cast<int>(tile.end_row - tile.first_row), size = static_cast<int>(tile.elements.size());
  // The offsets are loaded a batch ahead, and left as they are until then. Their low words are enough.
  const std::int64_t* ends = rows.offsets + rows.sign * (tile.first_row + 1);
  const auto sign = static_cast<int>(rows.sign);
  const auto load_end = [&](int row) { return row < ending ? static_cast<unsigned>(ends[sign * row]) : 0; };
  const auto origin = static_cast<unsigned>(rows.origin - tile.elements.begin);
  unsigned loaded = load_end(lane_id());
#pragma unroll 1
  for (int row = 0, first = 0; row <= ending;) {
    const int end = row + lane_id() < ending ? static_cast<int>(origin + sign * loaded) : size;
    const Piece piece = own_piece(tile.first_row + row, end - first);
    const std::int64_t begin = tile.elements.begin + first;
    const int count = __shfl_sync(kWholeWarp, piece.end, kWarp - 1);
    row += __popc(piece.row_ends);
    first += count;
    loaded = load_end(row + lane_id());
    f(RowSpan{begin, begin + count}, piece);
  }
}

/// A batch's elements in a warp's shared memory. Floats of up to 32 bits are held as floats, and others as Values.
template <class Held>
class BatchBuffer {
 public:
  __device__ __forceinline__ explicit BatchBuffer(RowSpan elements)
      : begin_(static_cast<int>(elements.begin & (kWarp - 1))),
        end_(begin_ + static_cast<int>(elements.size())),
        origin_(elements.begin - begin_) {
    alignas(kPackBytes) __shared__ Held buffers[kFoldThreads / kWarp][kSteps * kWarp];
    held_ = buffers[warp_id()];
  }

  /// From a vector of `length` elements. With `order`, it gathers.
  __device__ __forceinline__ void load(const Matrix& x, std::int64_t length, const std::int64_t* order) const {
    __syncwarp();
    switch_held(x.dtype, [&]<class T>(T) {
      const T* data = static_cast<const T*>(x.data);
      const bool suits_packs =
          x.pitch == 1 && misalignment<kPerPack<Held>>(data) == 0 && origin_ + kSteps * kWarp <= length;
      if (order != nullptr) gather(data, x.pitch, order + origin_ + lane_id());
      else if (suits_packs) load_packs(data + origin_);
      else load_strided(data + (origin_ + lane_id()) * x.pitch, kWarp * x.pitch);
    });
    __syncwarp();
  }

  __device__ __forceinline__ void store(const Matrix& out) const {
    __syncwarp();
    switch_held(out.dtype, [&]<class T>(T) {
      T* to = static_cast<T*>(out.data) + (origin_ + lane_id()) * out.pitch;
#pragma unroll
      for (int step = 0; step < kSteps; ++step, to += kWarp * out.pitch) {
        if (step == kSteps / 3 && step * kWarp >= end_) break;
        if (has(step)) *to = convert<T>(held_[step * kWarp + lane_id()]);
      }
    });
  }

  /// The elements of a piece's chunk.
  __device__ __forceinline__ Held* chunk_of(const Piece& piece) const { return held_ + begin_ + piece.chunk; }

 private:
  /// The buffer starts at a multiple of 32 elements, so that the warp's accesses are aligned.
  static constexpr int kSteps = kChunk + 1;

  template <class F>
  __device__ __forceinline__ static void switch_held(DType dtype, F f) {
    switch_element<Held>(dtype, [&]<class T>(T) {
      if constexpr (!Floating<Held> || std::same_as<Widened<T>, Held>) f(T{});
    });
  }

  __device__ __forceinline__ bool has(int step) const {
    return step * kWarp < end_ - lane_id() && (step > 0 || lane_id() >= begin_);
  }

  template <class T>
  __device__ __forceinline__ void load_packs(const T* from) const {
    constexpr int kSize = kPerPack<Held>, kPacks = kSteps / kSize;
    const int own = lane_id() * kSize;
    Pack<T, kSize> loaded[kPacks] = {};
#pragma unroll
    for (int u = 0; u < kPacks; ++u) {
      if (own + u * kWarp * kSize < end_) loaded[u] = load_aligned<kSize>(from + own + u * kWarp * kSize);
    }
    __syncwarp();  // or the compiler saves registers by storing one pack before it loads the last
#pragma unroll
    for (int u = 0; u < kPacks; ++u) {
      Pack<Held> converted;
#pragma unroll
      for (int e = 0; e < kSize; ++e) converted.at[e] = convert<Held>(loaded[u].at[e]);
      store_aligned(held_ + own + u * kWarp * kSize, converted);
    }
  }

  template <class T>
  __device__ __forceinline__ void load_strided(const T* from, std::int64_t distance) const {
    T loaded[kSteps] = {};
#pragma unroll
    for (int step = 0; step < kSteps; ++step, from += distance) {
      pin_global(from);
      if (has(step)) loaded[step] = *from;
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) held_[step * kWarp + lane_id()] = convert<Held>(loaded[step]);
  }

  template <class T>
  __device__ __forceinline__ void gather(const T* data, std::int64_t pitch, const std::int64_t* order) const {
    constexpr int kInFlight = 4;
#pragma unroll 1
    for (int first = 0; first < kSteps; first += kInFlight) {
      T loaded[kInFlight] = {};
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) {
        if (has(first + u)) loaded[u] = data[order[(first + u) * kWarp] * pitch];
      }
#pragma unroll
      for (int u = 0; u < kInFlight; ++u) held_[(first + u) * kWarp + lane_id()] = convert<Held>(loaded[u]);
    }
  }

  int begin_, end_;
  std::int64_t origin_;
  Held* held_;
};

}  // namespace ndops::detail::ragged
