// top_k by repeated argmax over a tournament tree, with a warp for each row.
//
// 1. Stream the row once, keeping the best of each group of 32 keys, and of each tile of 32 groups.
// 2. In each of k rounds, take the best key of the best group of the best tile, and update that group and that tile.
//
// A single tile's keys stay in shared memory. With more tiles, the winning group is read again. For columns, an earlier
// kernel whose threads lie across them finds the groups' bests. Here the keys are ordered so that the highest is best.
#include "ops/engine/cuda/pack.cuh"
#include "ops/engine/cuda/thread_items.cuh"
#include "ops/sort/cuda/selection.cuh"
#include "ops/sort/cuda/top_k.cuh"

namespace ndops::detail::selecting {
namespace {

using sorting::kThreadItems, sorting::kThreadPitch, sorting::kWarpItems, sorting::kWarpSmemWords;

/// As many as fit 64 KB of shared memory.
template <class Word>
constexpr int kWarps = 16 / sizeof(Word);
constexpr int kColumnThreads = 128, kTilesInFlight = 8;

/// Calls `take(i, encoded key)` for 32 keys, `stride` apart, of which the first `count` exist. An absent key is 0,
/// which is no better than any.
template <class Word, class Stride, class Take>
__device__ __forceinline__ void load_keys(const Row<Word>& row, std::int64_t offset, Stride stride, bool is_whole,
                                          int count, Take take) {
  switch_key_bytes<Word>(row.job.key_width, [&]<class T>(T) {
    constexpr int kUnroll = kThreadItems / ceil_div(sizeof(T), 4);
    const T* from = row.template keys<T>() + offset;
    const auto load = [&](auto has) {
#pragma unroll
      for (int base = 0; base < kThreadItems; base += kUnroll) {
        T regs[kUnroll];
#pragma unroll
        for (int i = 0; i < kUnroll; ++i) regs[i] = has(base + i) ? from[(base + i) * stride] : 0;
#pragma unroll
        for (int i = 0; i < kUnroll; ++i) take(base + i, has(base + i) ? row.job.codec.encode(regs[i]) : 0);
      }
    };
    if (is_whole) load([](int) { return true; });
    else load([&](int i) { return i < count; });
  });
}

/// A warp encodes a dense row's tile into shared memory, and returns the best ordered key of each lane's group.
template <class Word>
__device__ __forceinline__ Word load_groups(const Row<Word>& row, int tile, Word* smem) {
  const int first = tile * kWarpItems, left = row.job.length - first;
  load_keys(row, first + lane_id(), kWarp, left >= kWarpItems, (left - lane_id() + kWarp - 1) / kWarp,
            [&](int i, Word key) { smem[i * kThreadPitch + lane_id()] = key; });
  __syncwarp();
  Word best = 0;
  sorting::for_each_item(smem + lane_id() * kThreadPitch, [&](int, Word key) { best = key > best ? key : best; });
  __syncwarp();
  return row.job.codec.tie(best);
}

// A thread for each group of each column. `bests` is [groups, columns].
template <class Word>
__global__ void __launch_bounds__(kColumnThreads)
    best_of_groups(const __grid_constant__ Selection<Word> job, Divisor columns, Word* bests) {
  const auto [group, column] = columns.divide(thread_in_grid());
  const std::int64_t first = group * kThreadItems, stride = job.strides[kKeys];
  if (first >= job.length) return;
  const int left = job.length - static_cast<int>(first);
  Word best = 0;
  load_keys(Row(job, column), first * stride, stride, left >= kThreadItems, left,
            [&](int, Word key) { best = key > best ? key : best; });
  bests[thread_in_grid()] = job.codec.tie(best);
}

/// Fills the places from `place` on with the first keys of the lowest value, which the rounds cannot tell from none.
template <class Word>
__device__ __forceinline__ void take_lowest(const Row<Word>& row, int place) {
  for (int position = lane_id(); place < row.job.kept; position += kWarp) {
    const Word bits = position < row.job.length ? row.bits(position) : 0;
    const bool lowest = position < row.job.length && row.job.codec.ordered_key(bits) == row.job.codec.tie(0);
    const unsigned lanes = __ballot_sync(kWholeWarp, lowest);
    const int own = place + __popc(lanes & ((1U << lane_id()) - 1));
    if (lowest && own < row.job.kept) row.put(own, bits, position);
    place += __popc(lanes);
  }
}

/// Columns have a kernel of their own, which needs so few registers that many more of them are in flight.
enum class Input : std::uint8_t { one_tile, many_tiles, columns };

/// The shared memory, in words, that a warp has for the keys of a tile.
__host__ __device__ constexpr int tile_words(Input kind) { return kind == Input::columns ? 0 : kWarpSmemWords; }

// `column_bests` is null for dense rows.
template <class Word, Input Kind>
__global__ void __launch_bounds__(kWarps<Word>* kWarp)
    repeated_argmax(const __grid_constant__ Selection<Word> job, const Word* column_bests) {
  constexpr bool kOneTile = Kind == Input::one_tile;
  const KeyCodec<Word>& codec = job.codec;
  const int lane = lane_id(), tiles = kOneTile ? 1 : ceil_div(job.length, kWarpItems);
  const std::int64_t number = std::int64_t{blockIdx.x} * kWarps<Word> + warp_id();
  if (number >= job.rows) return;
  const Row row(job, number);
  Word* smem = dynamic_shared<Word>() + warp_id() * (tile_words(Kind) + tiles * kWarp);
  Word* group_bests = smem + tile_words(Kind) + lane;
  Word group_best = 0, tile_best = 0;
  const auto update_tile = [&](int tile) {
    if (kOneTile) return;
    group_bests[tile * kWarp] = group_best;
    if (const Word best = warp_max(group_best); lane == tile) tile_best = best;
  };
  if constexpr (Kind == Input::columns) {
    const auto load = [&](int tile) {
      const int group = tile * kWarp + lane;
      return group * kThreadItems < job.length ? column_bests[group * job.rows + number] : 0;
    };
    // The warp's maxima wait for the next loop: ptxas 13.0 gives them the wrong predicates in a batch that is partial.
    load_in_batches<kTilesInFlight>(0, tiles, 1, load, [&](Word best, int tile) { group_bests[tile * kWarp] = best; });
  }
  for (int tile = 0; tile < tiles; ++tile) {
    group_best = Kind == Input::columns ? group_bests[tile * kWarp] : load_groups(row, tile, smem);
    update_tile(tile);
  }

  Word best = 0;
  int taken = 0, own = 0, round = 0;
  const auto put_own = [&] { row.put(round / kWarp * kWarp + lane, row.bits(own), own); };
  for (; round < job.kept; ++round) {
    const Word previous = std::exchange(best, warp_max(kOneTile ? group_best : tile_best));
    if (best <= codec.tie(0)) break;
    const int tile = kOneTile ? 0 : first_lane_with(tile_best == best);
    if (!kOneTile) group_best = group_bests[tile * kWarp];
    const int group = first_lane_with(group_best == best);
    const int position = tile * kWarpItems + group * kThreadItems + lane;
    const Word key = kOneTile                ? codec.tie(smem[group * kThreadPitch + lane])
                     : position < job.length ? codec.ordered_key(row.bits(position))
                                             : 0;
    taken = position - lane + first_lane_with(key == best && (best != previous || position > taken));
    const Word next = warp_max(key < best || (key == best && position > taken) ? key : 0);
    if (lane == group) group_best = next;
    update_tile(tile);
    if (lane == round % kWarp) own = taken;
    if (round % kWarp == kWarp - 1) put_own();
  }
  if (lane < round % kWarp) put_own();
  take_lowest(row, round);
}

}  // namespace

void top_k_in_rounds(Cuda launch, const SortJob& job) {
  switch_word(job.keys.dtype, [&]<class Word>(Word) {
    const Selection<Word> highest({job.keys, job.axis, !job.descending, job.sorted_keys, job.sorted_values});
    Word* column_bests = nullptr;
    if (highest.strides[kKeys] != 1) {
      const std::int64_t groups = highest.rows * ceil_div(highest.length, kThreadItems);
      column_bests = launch->scratch<Word>(groups);
      launch_kernel(launch, best_of_groups<Word>, {ceil_div(groups, kColumnThreads), kColumnThreads}, highest,
                    highest.rows, column_bests);
    }
    const int tiles = ceil_div(highest.length, kWarpItems);
    const auto run = [&](auto kernel, Input kind) {
      launch_kernel(launch, kernel,
                    {ceil_div(highest.rows, kWarps<Word>), kWarps<Word> * kWarp,
                     kWarps<Word> * (tile_words(kind) + tiles * kWarp) * int{sizeof(Word)}},
                    highest, column_bests);
    };
    if (column_bests != nullptr) run(repeated_argmax<Word, Input::columns>, Input::columns);
    else if (tiles == 1) run(repeated_argmax<Word, Input::one_tile>, Input::one_tile);
    else run(repeated_argmax<Word, Input::many_tiles>, Input::many_tiles);
  });
}

}  // namespace ndops::detail::selecting
