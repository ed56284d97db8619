// top_k by repeated argmax over a tournament tree, with a warp for each row.
//
// 1. Stream the row once, keeping the best of each group of 32 keys, and of each tile of 32 groups.
// 2. In each of k rounds, take the best key of the best group of the best tile, and update that group and that tile.
//
// A single tile's keys stay in shared memory. With more tiles, the winning group is read again.
#include "ops/sort/cuda/top_k.cuh"

namespace ndops::detail::sorting {
namespace {

/// As many as fit 64 KB of shared memory.
template <class Word>
constexpr int kWarps = 16 / sizeof(Word);

/// Fills the places from `place` on with the first keys of the lowest value, which the rounds cannot tell from none.
template <class Word>
__device__ __forceinline__ void take_lowest(const RowSort& job, const KeyCodec<Word>& codec, std::int64_t row,
                                            int place) {
  for (int position = lane_id(); place < job.kept; position += kWarp) {
    const bool lowest =
        position < job.length && codec.ordered_key(load_key<Word>(job.keys, row, position)) == codec.tie(0);
    const unsigned lanes = __ballot_sync(kWholeWarp, lowest);
    const int own = place + __popc(lanes & ((1U << lane_id()) - 1));
    if (lowest && own < job.kept) put_result<Word>(job, row, own, position);
    place += __popc(lanes);
  }
}

template <class Word, bool OneTile>
__global__ void __launch_bounds__(kWarps<Word>* kWarp) repeated_argmax(const RowSort job, const KeyCodec<Word> codec) {
  const int lane = lane_id(), length = static_cast<int>(job.length), kept = static_cast<int>(job.kept);
  const int tiles = OneTile ? 1 : ceil_div(length, kWarpItems);
  const std::int64_t row = std::int64_t{blockIdx.x} * kWarps<Word> + warp_id();
  if (row >= job.rows) return;
  Word* smem = dynamic_shared<Word>() + warp_id() * (kWarpSmemWords + tiles * kWarp);
  Word* group_bests = smem + kWarpSmemWords + lane;
  Word group_best = 0, tile_best = 0;
  const auto update_tile = [&](int tile) {
    if (OneTile) return;
    group_bests[tile * kWarp] = group_best;
    if (const Word best = warp_max(group_best); lane == tile) tile_best = best;
  };
  for (int tile = 0; tile < tiles; ++tile) {
    group_best = load_groups(job.keys, codec, row, tile * kWarpItems, length, smem);
    update_tile(tile);
  }

  Word best = 0;
  int taken = 0, own = 0, round = 0;
  for (; round < kept; ++round) {
    const Word previous = std::exchange(best, warp_max(OneTile ? group_best : tile_best));
    if (best <= codec.tie(0)) break;
    const int tile = OneTile ? 0 : first_lane_with(tile_best == best);
    if (!OneTile) group_best = group_bests[tile * kWarp];
    const int group = first_lane_with(group_best == best);
    const int position = tile * kWarpItems + group * kThreadItems + lane;
    const Word key = OneTile             ? codec.tie(smem[group * kThreadPitch + lane])
                     : position < length ? codec.ordered_key(load_key<Word>(job.keys, row, position))
                                         : 0;
    taken = position - lane + first_lane_with(key == best && (best != previous || position > taken));
    const Word next = warp_max(key < best || (key == best && position > taken) ? key : 0);
    if (lane == group) group_best = next;
    update_tile(tile);
    if (lane == round % kWarp) own = taken;
    if (round % kWarp == kWarp - 1) put_result<Word>(job, row, round / kWarp * kWarp + lane, own);
  }
  if (lane < round % kWarp) put_result<Word>(job, row, round / kWarp * kWarp + lane, own);
  take_lowest(job, codec, row, round);
}

}  // namespace

void top_k_in_rounds(Cuda launch, const RowSort& job) {
  const auto tiles = static_cast<int>(ceil_div(job.length, kWarpItems));
  switch_word(job.dtype, [&]<class Word>(Word) {
    const Grid grid{ceil_div(job.rows, kWarps<Word>), kWarps<Word> * kWarp,
                    kWarps<Word> * (kWarpSmemWords + tiles * kWarp) * int{sizeof(Word)}};
    launch_kernel(launch, tiles == 1 ? repeated_argmax<Word, true> : repeated_argmax<Word, false>, grid, job,
                  best_is_highest<Word>(job));
  });
}

}  // namespace ndops::detail::sorting
