// top_k by a 32-way max tree, with a radix select at each level.
//
// 1. `build_levels` reads the keys once, and writes the maximum of each 32 nodes as a node of the level above.
// 2. `descend_tree` gives a row to a block, which walks down from the top. At each level it reads the children of the k
//    nodes that it kept, and keeps the best k of those. At level 0 they are the result.
//
// With k = 2, and 3 children to a node in place of 32:
//
//   level 1        [9]      4      [7]         the best two nodes; their threshold is 7
//   level 0     2 [9] 5   1 4 3   6 0 [7]      only the children of 9 and 7 are read
//
// The walk loses nothing. Each kept node has a child as good as itself, so k elements reach the k-th best node. A node
// that is worse than that has only worse elements under it. For the same reason, the threshold of one level is a lower
// bound for that of the next, and filters the children as they are read.
//
// Ties go to the lower position, so nodes are compared as KeyIndex, and no two are equal.
#include "ops/engine/cuda/indexing.cuh"
#include "ops/sort/cuda/key_index.cuh"
#include "ops/sort/cuda/top_k.cuh"

namespace ndops::detail::sorting {
namespace {

constexpr int kLevelBits = 5, kFanOut = 1 << kLevelBits, kMaxLevels = 7;
constexpr int kBins = 256;

/// Writes the two levels above `below`.
template <class Word>
__global__ void __launch_bounds__(kBuildingWarps* kWarp)
    build_levels(Rows below, const KeyCodec<Word> codec, std::int64_t rows, int length, Divisor tiles, Rows group_bests,
                 Rows tile_bests) {
  __shared__ Pack<Word> smem[kBuildingWarps][kWarpSmemWords / kPerPack<Word>];
  const auto [row, tile] = tiles.divide(std::int64_t{blockIdx.x} * kBuildingWarps + warp_id());
  if (row >= rows) return;
  const Word best = load_groups(below, codec, row, static_cast<int>(tile) * kWarpItems, length, smem[warp_id()][0].at);
  if (const std::int64_t items = tile * kWarp + lane_id(); items < group_bests.pitch)
    group_bests.row<Word>(row)[items] = best;
  const Word tile_best = warp_max(best);
  if (lane_id() == 0) tile_bests.row<Word>(row)[tile] = tile_best;
}

/// Level 0 is the keys; the others hold ordered keys.
struct Tree {
  Rows levels[kMaxLevels];
  int sizes[kMaxLevels];
  int top;
};

/// A node takes the last position under it, so that its best child compares no lower than it does. The result is never
/// 0, which can therefore mean "none".
template <class Word>
__device__ __forceinline__ KeyIndex<Word> candidate_of_node(Word key, unsigned node, int level) {
  return pack_key_index(key, ((node + 1) << kLevelBits * level) - 1);
}

/// Radix select, from the most significant byte: a threshold that exactly k of the block's candidates reach. Each
/// thread brings two, or 0 for none.
template <class Word>
__device__ __forceinline__ KeyIndex<Word> radix_select(const KeyIndex<Word> (&candidates)[2], int k) {
  constexpr int kBinsPerLane = kBins / kWarp;
  __shared__ int counts[kBins], digit, wanted, matching;
  KeyIndex<Word> threshold = 0;
  if (threadIdx.x < kBins) counts[threadIdx.x] = 0;
  __syncthreads();
  for (int shift = 8 * sizeof(Word) + 24; shift >= 0; shift -= 8) {
    // Count the next digit of the candidates that match the threshold so far, the highest digit in the first bin.
    for (const KeyIndex<Word> candidate : candidates) {
      if (candidate != 0 && (candidate ^ threshold) >> shift < kBins)
        atomicAdd(counts + int(~candidate >> shift & (kBins - 1)), 1);
    }
    __syncthreads();
    if (warp_id() == 0) {  // find the bin that holds the k-th, and clear the counts
      int own[kBinsPerLane], sum = 0;
#pragma unroll
      for (int j = 0; j < kBinsPerLane; ++j) sum += own[j] = std::exchange(counts[lane_id() * kBinsPerLane + j], 0);
      int above = warp_inclusive_sum(sum) - sum;
#pragma unroll
      for (int j = 0; j < kBinsPerLane; above += own[j++]) {
        if (above >= k || above + own[j] < k) continue;
        digit = kBins - 1 - lane_id() * kBinsPerLane - j;
        wanted = k - above;
        matching = own[j];
      }
    }
    __syncthreads();
    threshold |= static_cast<KeyIndex<Word>>(digit) << shift;
    k = wanted;
    if (matching == k) break;
  }
  return threshold;
}

/// Appends to `candidates` the parents' children that reach `threshold`. `found` counts those that did not fit too.
template <class Word, class RankOf>
__device__ __forceinline__ void collect_children(const unsigned* parents, int parent_count, unsigned size, int level,
                                                 KeyIndex<Word> threshold, RankOf load_keys, KeyIndex<Word>* candidates,
                                                 int* found) {
  constexpr int kBatch = 8;
  const int warps = static_cast<int>(blockDim.x) / kWarp, room = 2 * static_cast<int>(blockDim.x);
  for (int first = warp_id(); first < parent_count; first += kBatch * warps) {
    unsigned nodes[kBatch], passed = 0;
    Word keys[kBatch];
#pragma unroll
    for (int u = 0; u < kBatch; ++u) {
      nodes[u] = first + u * warps < parent_count ? parents[first + u * warps] * kFanOut + lane_id() : size;
    }
    load_keys(nodes, keys);
#pragma unroll
    for (int u = 0; u < kBatch; ++u)
      passed |= nodes[u] < size && candidate_of_node(keys[u], nodes[u], level) >= threshold ? 1U << u : 0;
    if (passed == 0) continue;
    int place = atomicAdd(found, __popc(passed));
#pragma unroll
    for (int u = 0; u < kBatch; ++u) {
      if ((passed >> u & 1) != 0 && place < room) candidates[place++] = candidate_of_node(keys[u], nodes[u], level);
    }
  }
}

// Needs at least k threads, and kBins. The order of the atomics varies from run to run; the result does not.
template <class Word>
__global__ void __launch_bounds__(kMaxKeptByTree)
    descend_tree(const __grid_constant__ Tree tree, const __grid_constant__ RowSort job, const KeyCodec<Word> codec) {
  __shared__ int found, chosen;
  const int thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x),
            k = static_cast<int>(job.kept);
  auto* candidates = dynamic_shared<KeyIndex<Word>>();
  auto* parents = reinterpret_cast<unsigned*>(candidates + 2 * threads);
  parents[thread] = thread;
  int parent_count = ceil_div(tree.sizes[tree.top], kFanOut);
  KeyIndex<Word> threshold = 1;
  for (int level = tree.top; level >= 0; --level) {
    const unsigned size = tree.sizes[level];
    const auto load_keys = [&](const auto& nodes, auto& keys) {
      switch_key_bytes<Word>(tree.levels[level].width, [&]<class T>(T) {
        const T* stored = tree.levels[level].row<T>(blockIdx.x);
#pragma unroll
        for (int u = 0; u < static_cast<int>(std::size(nodes)); ++u) keys[u] = nodes[u] < size ? stored[nodes[u]] : 0;
      });
      for (Word& key : keys) key = level == 0 ? codec.ordered_key(key) : key;
    };
    KeyIndex<Word> own[2];
    // If more children pass than fit, those that did fit raise the threshold, and they are all read again.
    for (int count = INT32_MAX; count > 2 * threads;) {
      __syncthreads();
      if (thread == 0) found = chosen = 0;
      __syncthreads();
      collect_children<Word>(parents, parent_count, size, level, threshold, load_keys, candidates, &found);
      __syncthreads();
      count = found;
      for (int i = 0; i < 2; ++i) own[i] = i * threads + thread < count ? candidates[i * threads + thread] : 0;
      if (count > k) threshold = std::max(threshold, radix_select<Word>(own, k));
    }
    __syncthreads();
    // The k that reach the threshold become the next level's parents.
    for (const KeyIndex<Word> candidate : own) {
      if (candidate >= threshold) candidates[atomicAdd(&chosen, 1)] = candidate;
    }
    __syncthreads();
    // With the best parents first, an overflow among their children raises the threshold a long way.
    parent_count = chosen;
    bitonic_sort_descending(candidates, parent_count);
    if (thread < parent_count) parents[thread] = position_of(candidates[thread]) >> kLevelBits * level;
  }
  if (thread < k) put_result<Word>(job, blockIdx.x, thread, static_cast<int>(parents[thread]));
}

template <class Word>
void build_and_descend(Cuda launch, const RowSort& job) {
  const int threads = std::max(kBins, 2 << ceil_log2(std::min<std::int64_t>(job.kept, kMaxKeptByTree / 2)));
  const KeyCodec<Word> codec = best_is_highest<Word>(job);
  Tree tree{{job.keys}, {static_cast<int>(job.length)}, 0};
  for (int level = 0; tree.sizes[level] > 2 * threads; level += 2) {
    for (const int above : {level + 1, level + 2}) {
      const int size = tree.sizes[above] = ceil_div(tree.sizes[above - 1], kFanOut);
      tree.levels[above] = {launch->scratch<Word>(job.rows * size), size, sizeof(Word)};
    }
    const int tiles = tree.sizes[level + 2];
    launch_kernel(launch, build_levels<Word>, {ceil_div(job.rows * tiles, kBuildingWarps), kBuildingWarps * kWarp},
                  tree.levels[level], level == 0 ? codec : KeyCodec<Word>(), job.rows, tree.sizes[level], tiles,
                  tree.levels[level + 1], tree.levels[level + 2]);
  }
  while (tree.sizes[tree.top] > 2 * threads) ++tree.top;
  launch_kernel(launch, descend_tree<Word>, {job.rows, threads, threads * int{2 * sizeof(KeyIndex<Word>) + 4}}, tree,
                job, codec);
}

}  // namespace

void top_k_by_tree(Cuda launch, const RowSort& job) {
  switch_word(job.dtype, [&]<class Word>(Word) { build_and_descend<Word>(launch, job); });
}

}  // namespace ndops::detail::sorting
