// Builds a 32-way tree of maxima over each row, in one sweep. A block for each row then walks down it, keeping the best
// k nodes of each level, which must hold the best k elements.
#include "ops/common/cuda/indexing.cuh"
#include "ops/sort/cuda/select.cuh"
#include "ops/sort/cuda/standings.cuh"

namespace ndops::sorting {
namespace {

constexpr int kBuildingWarps = 4;
constexpr int kLevelBits = 5, kMostLevels = 7;
constexpr int kBins = 256;

/// Writes the two levels above `below`.
template <class Word>
__global__ void __launch_bounds__(kBuildingWarps* kWarp)
    build_levels(Rows below, const KeyCodec<Word> codec, std::int64_t rows, int length, Divisor tiles, Rows line_bests,
                 Rows tile_bests) {
  __shared__ Pack<Word> cells[kBuildingWarps][kWarpCells / kPerPack<Word>];
  const auto [row, tile] = tiles.divide(std::int64_t{blockIdx.x} * kBuildingWarps + warp_id());
  if (row >= rows) return;
  const Word best = load_lines(below, codec, row, static_cast<int>(tile) * kWarpSlots, length, cells[warp_id()][0].at);
  if (const std::int64_t line = tile * kWarp + lane_id(); line < line_bests.pitch)
    line_bests.row<Word>(row)[line] = best;
  const Word tile_best = warp_max(best);
  if (lane_id() == 0) tile_bests.row<Word>(row)[tile] = tile_best;
}

/// Level 0 is the keys; the others hold ranks.
struct Tree {
  Rows levels[kMostLevels];
  int sizes[kMostLevels];
  int top;
};

/// A node stands at the last position under it. Standings are then distinct and never 0, and a node's best child stands
/// no lower than the node. So a bar that k nodes reach is reached by k of their children.
template <class Word>
__device__ __forceinline__ Standing<Word> standing_of_node(Word rank, unsigned node, int level) {
  return standing_of(rank, ((node + 1) << kLevelBits * level) - 1);
}

/// A bar that exactly k of the block's standings reach, by radix selection. A thread has two, or 0 for none.
template <class Word>
__device__ __forceinline__ Standing<Word> bar_for(const Standing<Word> (&standings)[2], int k) {
  constexpr int kBinsPerLane = kBins / kWarp;
  __shared__ int counts[kBins], digit, wanted, matching;
  Standing<Word> bar = 0;
  if (threadIdx.x < kBins) counts[threadIdx.x] = 0;
  __syncthreads();
  for (int shift = 8 * sizeof(Word) + 24; shift >= 0; shift -= 8) {
    for (const Standing<Word> standing : standings) {
      if (standing != 0 && (standing ^ bar) >> shift < kBins)
        atomicAdd(counts + int(~standing >> shift & (kBins - 1)), 1);
    }
    __syncthreads();
    if (warp_id() == 0) {
      int own[kBinsPerLane], sum = 0;
#pragma unroll
      for (int j = 0; j < kBinsPerLane; ++j) sum += own[j] = std::exchange(counts[lane_id() * kBinsPerLane + j], 0);
      int above = warp_sum_through(sum) - sum;
#pragma unroll
      for (int j = 0; j < kBinsPerLane; above += own[j++]) {
        if (above >= k || above + own[j] < k) continue;
        digit = kBins - 1 - lane_id() * kBinsPerLane - j;
        wanted = k - above;
        matching = own[j];
      }
    }
    __syncthreads();
    bar |= static_cast<Standing<Word>>(digit) << shift;
    k = wanted;
    if (matching == k) break;
  }
  return bar;
}

/// Appends the standings, of the parents' children, that reach `bar`. `found` counts those that did not fit too.
template <class Word, class RankOf>
__device__ __forceinline__ void collect_children(const unsigned* parents, int parent_count, unsigned size, int level,
                                                 Standing<Word> bar, RankOf rank_of, Standing<Word>* standings,
                                                 int* found) {
  constexpr int kBatch = 8;
  const int warps = static_cast<int>(blockDim.x) / kWarp, room = 2 * static_cast<int>(blockDim.x);
  for (int first = warp_id(); first < parent_count; first += kBatch * warps) {
    unsigned nodes[kBatch], passed = 0;
    Word ranks[kBatch];
#pragma unroll
    for (int u = 0; u < kBatch; ++u) {
      nodes[u] = first + u * warps < parent_count ? parents[first + u * warps] * kLine + lane_id() : size;
    }
    rank_of(nodes, ranks);
#pragma unroll
    for (int u = 0; u < kBatch; ++u)
      passed |= nodes[u] < size && standing_of_node(ranks[u], nodes[u], level) >= bar ? 1U << u : 0;
    if (passed == 0) continue;
    int place = atomicAdd(found, __popc(passed));
#pragma unroll
    for (int u = 0; u < kBatch; ++u) {
      if ((passed >> u & 1) != 0 && place < room) standings[place++] = standing_of_node(ranks[u], nodes[u], level);
    }
  }
}

// Needs at least k threads, and kBins. The order of the atomics varies from run to run; the result does not.
template <class Word>
__global__ void __launch_bounds__(kMostKeptByTree)
    descend(const __grid_constant__ Tree tree, const __grid_constant__ RowSort job, const KeyCodec<Word> codec) {
  __shared__ int found, chosen;
  const int thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x),
            k = static_cast<int>(job.kept);
  auto* standings = dynamic_shared<Standing<Word>>();
  auto* parents = reinterpret_cast<unsigned*>(standings + 2 * threads);
  parents[thread] = thread;
  int parent_count = ceil_div(tree.sizes[tree.top], kLine);
  Standing<Word> bar = 1;
  for (int level = tree.top; level >= 0; --level) {
    const unsigned size = tree.sizes[level];
    const auto rank_of = [&](const auto& nodes, auto& ranks) {
      switch_key_bytes<Word>(tree.levels[level].width, [&]<class T>(T) {
        const T* stored = tree.levels[level].row<T>(blockIdx.x);
#pragma unroll
        for (int u = 0; u < int{std::size(nodes)}; ++u) ranks[u] = nodes[u] < size ? stored[nodes[u]] : 0;
      });
      for (Word& rank : ranks) rank = level == 0 ? codec.rank(rank) : rank;
    };
    Standing<Word> own[2];
    for (int count = INT32_MAX; count > 2 * threads;) {  // each overflow raises the bar above k or more children
      __syncthreads();
      if (thread == 0) found = chosen = 0;
      __syncthreads();
      collect_children<Word>(parents, parent_count, size, level, bar, rank_of, standings, &found);
      __syncthreads();
      count = found;
      for (int i = 0; i < 2; ++i) own[i] = i * threads + thread < count ? standings[i * threads + thread] : 0;
      if (count > k) bar = std::max(bar, bar_for<Word>(own, k));
    }
    __syncthreads();
    for (const Standing<Word> standing : own) {
      if (standing >= bar) standings[atomicAdd(&chosen, 1)] = standing;
    }
    __syncthreads();
    // With the best parents first, an overflow among their children raises the bar a long way.
    parent_count = chosen;
    sort_falling(standings, parent_count);
    if (thread < parent_count) parents[thread] = position_of(standings[thread]) >> kLevelBits * level;
  }
  if (thread < k) put_result<Word>(job, blockIdx.x, thread, static_cast<int>(parents[thread]));
}

template <class Word>
void build_and_descend(Cuda on, const RowSort& job) {
  const int threads = std::max(kBins, 2 << ceil_log2(std::min<std::int64_t>(job.kept, kMostKeptByTree / 2)));
  const KeyCodec<Word> codec = best_is_highest<Word>(job);
  Tree tree{{job.keys}, {static_cast<int>(job.length)}, 0};
  for (int level = 0; tree.sizes[level] > 2 * threads; level += 2) {
    for (const int above : {level + 1, level + 2}) {
      const int size = tree.sizes[above] = ceil_div(tree.sizes[above - 1], kLine);
      tree.levels[above] = {on->scratch<Word>(job.rows * size), size, sizeof(Word)};
    }
    const int tiles = tree.sizes[level + 2];
    launch(on, build_levels<Word>, {ceil_div(job.rows * tiles, kBuildingWarps), kBuildingWarps * kWarp},
           tree.levels[level], level == 0 ? codec : KeyCodec<Word>(), job.rows, tree.sizes[level], tiles,
           tree.levels[level + 1], tree.levels[level + 2]);
  }
  while (tree.sizes[tree.top] > 2 * threads) ++tree.top;
  launch(on, descend<Word>, {job.rows, threads, threads * int{2 * sizeof(Standing<Word>) + 4}}, tree, job, codec);
}

}  // namespace

void select_by_tree(Cuda on, const RowSort& job) {
  switch_word(job.dtype, [&]<class Word>(Word) { build_and_descend<Word>(on, job); });
}

}  // namespace ndops::sorting
