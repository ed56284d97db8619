// searchsorted of many values in one row, through a static search tree.
//
// A binary search of a sorted array meets bank conflicts in shared memory, and uses one key of each sector in global
// memory. So the top of the tree is binary, in Eytzinger's layout, in each block's shared memory. If that cannot hold
// the whole row, levels of a B-tree lie below it in scratch memory, with a node to a sector or half of one:
//
//   top       the keys at every 25th place                       24                  49
//   level 1   node c: the keys between those, at every 5th       | 4 9 14 19 |       | 29 34 39 44 |
//   level 0   node c: the keys between those                     | 0 1 2 3 | 5 6 7 8 | ...
//
// Each step turns a count of whole spans that are no higher than the value into a count of spans a fifth as long.
#pragma once

#include "ops/engine/cuda/occupancy.cuh"
#include "ops/engine/cuda/pack.cuh"
#include "ops/search/searchsorted.hpp"
#include "ops/search/tuning.hpp"

namespace ndops::detail::searching {

inline constexpr int kNodeKeys = 4, kFanOut = kNodeKeys + 1, kMaxTreeLength = 1 << 30, kMaxLevels = 9;

template <class T>
struct SearchTree {
  using Word = Wrapping<T>;
  struct alignas(kPackBytes) Node {
    Word keys[kNodeKeys];
  };

  /// The last key of span number `span`. Past the end of the row it is the highest word, which no search counts.
  __device__ __forceinline__ Word last_of(std::int64_t span, int span_length) const {
    const std::int64_t place = (span + 1) * span_length - 1;
    return place < search.length ? search.codec.encode(search.sorted[place * search.stride]) : ~Word{0};
  }

  Bisect<PlainQueries<T>> search;
  int top_depth = 0, top_span = 1, levels = 0;
  Node* nodes = nullptr;
  /// Where each level starts among the nodes, from the lowest, and where the last ends.
  int starts[kMaxLevels + 1] = {};
};

// A thread for each key of the B-tree.
template <class T>
__global__ void __launch_bounds__(kThreads) build_levels(const __grid_constant__ SearchTree<T> tree) {
  const auto node = static_cast<int>(thread_in_grid() / kNodeKeys), key = static_cast<int>(threadIdx.x % kNodeKeys);
  if (node >= tree.starts[tree.levels]) return;
  int level = 0, span_length = 1;
  for (; node >= tree.starts[level + 1]; ++level) span_length *= kFanOut;
  tree.nodes[node].keys[key] = tree.last_of((node - tree.starts[level]) * kFanOut + key, span_length);
}

template <class T>
__global__ void __launch_bounds__(kSearchThreads, resident_blocks(kSearchThreads, kSearchBlocks))
    search_tree(const __grid_constant__ SearchTree<T> tree, std::int64_t values, std::int64_t value_stride) {
  using Word = Wrapping<T>;
  constexpr int kPerBlock = kSearchThreads * kSearchesPerThread;
  Word* top = dynamic_shared<Word>();  // node i has the children 2 i and 2 i + 1
  for (int i = 1 + static_cast<int>(threadIdx.x); i < 1 << tree.top_depth; i += kSearchThreads) {
    const int depth = 31 - __clz(i);
    top[i] = tree.last_of(((2 * i + 1 - (2 << depth)) << (tree.top_depth - 1 - depth)) - 1, tree.top_span);
  }
  __syncthreads();

  const std::int64_t step = std::int64_t{gridDim.x} * kPerBlock;
  for (std::int64_t first = std::int64_t{blockIdx.x} * kPerBlock + threadIdx.x; first < values; first += step) {
    const auto left = static_cast<int>(std::min<std::int64_t>(values - first, kPerBlock));
    Word bounds[kSearchesPerThread];
    unsigned counts[kSearchesPerThread], outside = 0;  // a bit for each value that counts every word, or none
#pragma unroll
    for (int u = 0; u < kSearchesPerThread; ++u) {
      const auto bound =
          tree.search.bound_at((first + (u * kSearchThreads < left ? u * kSearchThreads : 0)) * value_stride);
      const bool is_outside = bound.word == ~Word{0};
      outside |= is_outside ? 1U << u : 0;
      bounds[u] = is_outside ? 0 : bound.word;
      counts[u] = 1;
    }
    for (int depth = 0; depth < tree.top_depth; ++depth) {
#pragma unroll
      for (int u = 0; u < kSearchesPerThread; ++u) counts[u] = 2 * counts[u] + (top[counts[u]] <= bounds[u] ? 1 : 0);
    }
    for (unsigned& count : counts) count -= 1U << tree.top_depth;
#pragma unroll 1
    for (int level = tree.levels - 1; level >= 0; --level) {
#pragma unroll
      for (int u = 0; u < kSearchesPerThread; ++u) {
        const auto node = tree.nodes[tree.starts[level] + counts[u]];
        counts[u] *= kFanOut;
        for (const Word key : node.keys) counts[u] += key <= bounds[u] ? 1 : 0;
      }
    }
#pragma unroll
    for (int u = 0; u < kSearchesPerThread; ++u) {
      if ((outside >> u & 1) != 0)
        counts[u] = tree.search.queries.right ? static_cast<unsigned>(tree.search.length) : 0;
      if (u * kSearchThreads < left) tree.search.out[first + u * kSearchThreads] = counts[u];
    }
  }
}

/// Whether a loop over the output, the rows and the values has one row, a dense output, and work to repay the tree.
inline bool suits_tree(const Loop<3>& loop, std::int64_t length) {
  return loop.rank() == 1 && loop[0].strides[0] == 1 && loop[0].strides[1] == 0 && length <= kMaxTreeLength &&
         loop.size() >= std::max<std::int64_t>(kMinValuesForTree, length / kMaxKeysPerValue);
}

/// Does as `visit_all` would with a loop that suits it.
template <class T>
void search_through_tree(Cuda launch, const Loop<3>& loop, const Bisect<PlainQueries<T>>& search) {
  constexpr int kWordBytes = sizeof(Wrapping<T>);
  SearchTree<T> tree{search};
  auto spans = static_cast<int>(search.length);
  for (; spans >= kTopBytes / kWordBytes; ++tree.levels) {
    spans /= kFanOut;
    tree.top_span *= kFanOut;
    tree.starts[tree.levels + 1] = tree.starts[tree.levels] + spans + 1;
  }
  tree.top_depth = ceil_log2(spans + 1);
  const std::int64_t nodes = tree.starts[tree.levels];
  tree.nodes = launch->scratch<typename SearchTree<T>::Node>(nodes);
  launch_kernel(launch, build_levels<T>, {ceil_div(nodes * kNodeKeys, kThreads), kThreads}, tree);

  const std::int64_t blocks = std::min<std::int64_t>(ceil_div(loop.size(), kSearchThreads * kSearchesPerThread),
                                                     kSearchWaves * kSearchBlocks * device_limits().multiprocessors);
  launch_kernel(launch, search_tree<T>, {blocks, kSearchThreads, kWordBytes << tree.top_depth}, tree, loop.size(),
                loop[0].strides[2]);
}

}  // namespace ndops::detail::searching
