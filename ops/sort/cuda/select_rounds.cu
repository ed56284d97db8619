#include "ops/sort/cuda/select.cuh"

namespace ndops::sorting {
namespace {

/// As many as fit 64 KB of shared memory.
template <class Word>
constexpr int kWarps = 16 / sizeof(Word);

/// Fills the places from `place` on with the first keys of the lowest rank, which the rounds cannot tell from none.
template <class Word>
__device__ __forceinline__ void take_lowest(const RowSort& job, const KeyCodec<Word>& codec, std::int64_t row,
                                            int place) {
  for (int position = lane_id(); place < job.kept; position += kWarp) {
    const bool lowest = position < job.length && codec.rank(load_key<Word>(job.keys, row, position)) == codec.tie(0);
    const unsigned lanes = __ballot_sync(kWholeWarp, lowest);
    const int own = place + __popc(lanes & ((1U << lane_id()) - 1));
    if (lowest && own < job.kept) put_result<Word>(job, row, own, position);
    place += __popc(lanes);
  }
}

// A warp for each row. It streams the row once, keeping the best of each line, and of each tile of 32 lines. Each round
// takes the best line's best, and renews those two. A single tile's keys stay in shared memory; otherwise the winning
// line is read again.
template <class Word, bool OneTile>
__global__ void __launch_bounds__(kWarps<Word>* kWarp) select_rounds(const RowSort job, const KeyCodec<Word> codec) {
  const int lane = lane_id(), length = static_cast<int>(job.length), kept = static_cast<int>(job.kept);
  const int tiles = OneTile ? 1 : ceil_div(length, kWarpSlots);
  const std::int64_t row = std::int64_t{blockIdx.x} * kWarps<Word> + warp_id();
  if (row >= job.rows) return;
  Word* cells = dynamic_shared<Word>() + warp_id() * (kWarpCells + tiles * kWarp);
  Word* line_bests = cells + kWarpCells + lane;
  Word line_best = 0, tile_best = 0;
  const auto renew_tile = [&](int tile) {
    if (OneTile) return;
    line_bests[tile * kWarp] = line_best;
    if (const Word best = warp_max(line_best); lane == tile) tile_best = best;
  };
  for (int tile = 0; tile < tiles; ++tile) {
    line_best = load_lines(job.keys, codec, row, tile * kWarpSlots, length, cells);
    renew_tile(tile);
  }

  Word best = 0;
  int taken = 0, own = 0, round = 0;
  for (; round < kept; ++round) {
    const Word previous = std::exchange(best, warp_max(OneTile ? line_best : tile_best));
    if (best <= codec.tie(0)) break;
    const int tile = OneTile ? 0 : first_lane_with(tile_best == best);
    if (!OneTile) line_best = line_bests[tile * kWarp];
    const int line = first_lane_with(line_best == best);
    const int position = tile * kWarpSlots + line * kLine + lane;
    const Word rank = OneTile             ? codec.tie(cells[line * kLinePitch + lane])
                      : position < length ? codec.rank(load_key<Word>(job.keys, row, position))
                                          : 0;
    taken = position - lane + first_lane_with(rank == best && (best != previous || position > taken));
    const Word next = warp_max(rank < best || (rank == best && position > taken) ? rank : 0);
    if (lane == line) line_best = next;
    renew_tile(tile);
    if (lane == round % kWarp) own = taken;
    if (round % kWarp == kWarp - 1) put_result<Word>(job, row, round / kWarp * kWarp + lane, own);
  }
  if (lane < round % kWarp) put_result<Word>(job, row, round / kWarp * kWarp + lane, own);
  take_lowest(job, codec, row, round);
}

}  // namespace

void select_in_rounds(Cuda on, const RowSort& job) {
  const auto tiles = static_cast<int>(ceil_div(job.length, kWarpSlots));
  switch_word(job.dtype, [&]<class Word>(Word) {
    const Grid grid{ceil_div(job.rows, kWarps<Word>), kWarps<Word> * kWarp,
                    kWarps<Word> * (kWarpCells + tiles * kWarp) * int{sizeof(Word)}};
    launch(on, tiles == 1 ? select_rounds<Word, true> : select_rounds<Word, false>, grid, job,
           best_is_highest<Word>(job));
  });
}

}  // namespace ndops::sorting
