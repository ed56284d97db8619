// Lists the keys around each quantile of long dense rows, in one pass.
//
// 1. `draw_items` samples each row, and `choose_ends` radix-selects in the sample the ends of a bracket around each
//    quantile. An end has a position as well as a key, so a bracket can cut a run of ties.
// 2. `filter_brackets` reads the rows. It counts the keys below each bracket, and lists those inside it.
#pragma once

#include "ops/engine/cuda/occupancy.cuh"
#include "ops/sort/cuda/filter.cuh"
#include "ops/sort/cuda/quantiles.cuh"
#include "ops/sort/cuda/radix_select.cuh"
#include "ops/sort/cuda/top_k.cuh"

namespace ndops::detail::selecting {

inline constexpr int kDrawingThreads = 128, kChoosingThreads = 1024, kSearchThreads = 512;
inline constexpr int kFilterWarps = kFilterThreads / kWarp;
static_assert(kMaxQuantiles <= kFilterWarps, "a warp tallies each bracket");

/// The keys around one quantile of one row: those that pass the second end and not the first.
template <class Word>
struct Bracket {
  /// Lower keys pass it, and equal ones up to its position. As with a Threshold, up to a WarpTile more may pass.
  struct End {
    Word key;
    int position;
  };

  End ends[2];
  /// The keys below it in the high half, and those inside in the low. Atomics keep off the cache line that all read.
  alignas(128) unsigned long long tally;
  int nans;
};

/// How far the radix select of one neighbour has got.
template <class Word>
struct Search {
  Bins bins[kSearchThreads];
  Range<Word> range;
  int parts_done;
};

/// Where an end of a bracket may lie in the sorted sample, as a distance from its quantile.
struct Margin {
  __host__ __device__ Margin(double q, int sample)
      : least(static_cast<int>(kSigmas * sqrt(sample * q * (1 - q)) + kSigmas * kSigmas / 6) + 2),
        most(least + least / 8 + 1) {}

  int least, most;
};

template <class Word>
struct BracketPlan {
  BracketPlan(std::int64_t length, std::span<const double> q)
      // This size balances the cost of the draws against that of the candidates.
      : sample(std::clamp(1 << 2 * ceil_log2(length) / 3, kMinBracketSample, kMaxBracketSample)) {
    for (std::size_t i = 0; i < q.size(); ++i) {
      const double width = 2 * Margin(q[i], sample).most + 1;
      const double share = (width + kSigmas * std::sqrt(width) + kSigmas * kSigmas / 3) / sample;
      const auto room = static_cast<int>(share * static_cast<double>(length)) + 2 * WarpTile<Word>::kSize;
      list_starts[i + 1] = listed += round_up(room, kPerPack<Word>);
    }
  }

  __device__ __forceinline__ Word* list(std::int64_t row, int quantile) const {
    return lists + row * listed + list_starts[quantile];
  }
  __device__ __forceinline__ int capacity(int quantile) const {
    return list_starts[quantile + 1] - list_starts[quantile];
  }

  /// For each row: the size of its sample, and the room in all its lists.
  int sample, listed = 0;
  int list_starts[kMaxQuantiles + 1] = {};
  Item<Word>* samples = nullptr;
  Bracket<Word>* brackets = nullptr;
  Search<Word>* searches = nullptr;
  Word* lists = nullptr;
};

template <class Word>
__global__ void __launch_bounds__(kDrawingThreads)
    draw_items(const __grid_constant__ QuantileSelection<Word> job, const __grid_constant__ BracketPlan<Word> plan) {
  const unsigned blocks_per_row = plan.sample / kDrawingThreads;
  const Row<Word> row(job, blockIdx.x / blocks_per_row);
  const auto draw = static_cast<int>(blockIdx.x % blocks_per_row * kDrawingThreads + threadIdx.x);
  plan.samples[thread_in_grid()] = row.item(drawn_position(row.number, draw, job.length));
}

// A block chooses one end. It also starts the bracket's tally, and the search for the neighbour on its side.
template <class Word>
__global__ void __launch_bounds__(kChoosingThreads, 1)
    choose_ends(const __grid_constant__ QuantileSelection<Word> job, const __grid_constant__ BracketPlan<Word> plan) {
  const unsigned number = blockIdx.x / 2;
  const bool is_high = blockIdx.x % 2 != 0;
  const Item<Word>* sample = plan.samples + std::int64_t{number / job.quantiles} * plan.sample;
  const auto source = [&](auto visit) {
    load_in_batches<64 / sizeof(Item<Word>)>(
        static_cast<int>(threadIdx.x), plan.sample, kChoosingThreads, [&](int i) { return sample[i]; },
        [&](Item<Word> item, int) { visit(item); });
  };
  int count = plan.sample;
  if (job.skip_nan) {
    int nans = 0;
    source([&](Item<Word> item) { nans += job.key_of(item) > job.highest_number ? 1 : 0; });
    count -= block_exclusive_sum(nans).total;
  }
  const double q = job.q[number % job.quantiles];
  const Margin margin(q, count);
  const int fewest = static_cast<int>(q * count) + (is_high ? margin.least : -margin.most);
  Item<Word> end = is_high ? job.last_item() : 0;
  if (fewest >= 1 && fewest <= plan.sample) {
    end = radix_select(source, Range<Item<Word>>{0, job.last_item(), 0, plan.sample}, fewest,
                       fewest + margin.most - margin.least);
  }

  Search<Word>& search = plan.searches[blockIdx.x];
  if (threadIdx.x < kSearchThreads) search.bins[threadIdx.x] = {};
  if (threadIdx.x != 0) return;
  search.parts_done = 0;
  Bracket<Word>& bracket = plan.brackets[number];
  if (is_high) bracket.tally = bracket.nans = 0;
  bracket.ends[is_high ? 1 : 0] = {job.key_of(end), job.position_of(end) - (is_high ? 0 : WarpTile<Word>::kSize)};
}

/// Shifts `key > limit` into the low end of `mask`, as a carry. That takes half the time of a comparison and a
/// selection, which with several brackets would bound the filter.
template <class Word>
__device__ __forceinline__ void shift_in_above(unsigned& mask, Word key, Word limit) {
  if constexpr (sizeof(Word) == 4)
    asm("{.reg .u32 sum; add.cc.u32 sum, %1, %2; addc.u32 %0, %0, %0;}" : "+r"(mask) : "r"(key), "r"(~limit));
  else mask = 2 * mask + (key > limit ? 1 : 0);
}

/// A bit for each key of the row that passes.
template <class Word>
__device__ __forceinline__ unsigned passing(const WarpTile<Word>& tile, typename Bracket<Word>::End end) {
  const bool is_late = tile.position(0) > end.position;
  const Word limit = end.key - (is_late ? 1 : 0);
  unsigned above = 0;
  tile.for_each(~0U, [&](Word key, int) { shift_in_above(above, key, limit); });
  return is_late && end.key == 0 ? 0 : tile.present() & ~(__brev(above) >> (32 - WarpTile<Word>::kKeys));
}

// The block takes its places in each list with one atomic. The few keys that are inside are then read again, from the
// cache, which frees the tile's registers for more blocks.
template <class Word>
__global__ void __launch_bounds__(kFilterThreads, resident_blocks(kFilterThreads, sizeof(Word) == 4 ? 4 : 3))
    filter_brackets(const __grid_constant__ QuantileSelection<Word> job, const __grid_constant__ BracketPlan<Word> plan,
                    Divisor parts) {
  constexpr int kHalf = 16, kLowHalf = (1 << kHalf) - 1;
  // For each bracket and warp: its keys below and inside, in halves; and then where it lists them, unless that is full.
  __shared__ int counts[kMaxQuantiles][kFilterWarps], nans_in_warps[kFilterWarps];
  __shared__ Word* places[kMaxQuantiles][kFilterWarps];
  // For each bracket, a bit for each of this thread's keys that is inside.
  std::uint16_t* masks = dynamic_shared<std::uint16_t>() + threadIdx.x;
  const auto [number, part] = parts.divide(blockIdx.x);
  const Row<Word> row(job, number);
  Bracket<Word>* brackets = plan.brackets + number * job.quantiles;
  const WarpTile tile(row, static_cast<int>(part) * kFilterWarps + warp_id());

  Word highest = 0;
  tile.for_each(~0U, [&](Word key, int) { highest = std::max(highest, key); });
  int nans = 0;
  if (__any_sync(kWholeWarp, highest > job.highest_number) != 0)
    nans = warp_sum(__popc(tile.present() & ~passing(tile, {job.highest_number, INT32_MAX})));
  if (lane_id() == 0) nans_in_warps[warp_id()] = nans;
#pragma unroll 1
  for (int i = 0; i < job.quantiles; ++i) {
    const unsigned below = passing(tile, brackets[i].ends[0]), inside = passing(tile, brackets[i].ends[1]) & ~below;
    masks[i * kFilterThreads] = static_cast<std::uint16_t>(inside);
    if (const int sum = warp_sum(__popc(below) << kHalf | __popc(inside)); lane_id() == 0) counts[i][warp_id()] = sum;
  }
  __syncthreads();

  if (const int i = warp_id(); i < job.quantiles) {
    const int own = lane_id() < kFilterWarps ? counts[i][lane_id()] : 0, through = warp_inclusive_sum(own);
    nans = warp_sum(lane_id() < kFilterWarps ? nans_in_warps[lane_id()] : 0);
    int first = 0;
    if (lane_id() == kWarp - 1) {
      const auto below = static_cast<unsigned long long>(through >> kHalf);
      first = static_cast<int>(atomicAdd(&brackets[i].tally, below << 32 | (through & kLowHalf)));
      if (nans != 0) atomicAdd(&brackets[i].nans, nans);
    }
    const int end = __shfl_sync(kWholeWarp, first, kWarp - 1) + (through & kLowHalf), listed = own & kLowHalf;
    if (lane_id() < kFilterWarps)
      places[i][lane_id()] = listed > 0 && end <= plan.capacity(i) ? plan.list(number, i) + end - listed : nullptr;
  }
  __syncthreads();

  switch_key_bytes<Word>(job.key_width, [&]<class T>(T) {
    const T* keys = row.template keys<T>() + tile.position(0);
    const unsigned lower_lanes = (1U << lane_id()) - 1;
#pragma unroll 1
    for (int i = 0; i < job.quantiles; ++i) {
      Word* to = places[i][warp_id()];
      if (to == nullptr) continue;
      unsigned inside = masks[i * kFilterThreads];
      for (unsigned lanes; (lanes = __ballot_sync(kWholeWarp, inside != 0)) != 0; to += __popc(lanes)) {
        if (inside == 0) continue;
        const int j = 31 - __clz(static_cast<int>(inside));
        __builtin_assume(j >= 0);
        inside ^= 1U << j;
        to[__popc(lanes & lower_lanes)] = job.codec.encode(keys[tile.position(j) - tile.position(0)]);
      }
    }
  });
}

}  // namespace ndops::detail::selecting
