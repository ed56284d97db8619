// Lanes of up to 1,024 elements, along any axis.
#include "ops/sort/cuda/network.cuh"
#include "ops/sort/cuda/slot_walk.cuh"
#include "ops/sort/lanes.hpp"

namespace ndops::sorting {
namespace {

/// The network's code overflows the instruction cache, so warps do best in step, in large blocks.
constexpr int kMostThreads = 256;

struct ShortPlan {
  SlotWalk walks[4];
  int length, slots;
  std::int64_t lanes;
  int lanes_per_block;
  Divisor batch_count;
  DeviceLoop<4> batches;
};

class Block {
 public:
  __device__ __forceinline__ explicit Block(const ShortPlan& plan) : plan_(plan) {}

  __device__ __forceinline__ SlotWalk::Place place(int operand) const {
    const auto [block, batch] = plan_.batch_count.divide(blockIdx.x);
    const Offsets<4> at = plan_.batches(batch);
    const std::int64_t first = block * plan_.lanes_per_block;
    return {operand == 0   ? at[0]
            : operand == 1 ? at[1]
            : operand == 2 ? at[2]
                           : at[3],
            first, static_cast<int>(std::min<std::int64_t>(plan_.lanes - first, plan_.lanes_per_block))};
  }
  __device__ __forceinline__ static int warp_cell() { return cell_of(warp_id() * kWarpSlots); }
  __device__ __forceinline__ static int line_cell() { return warp_cell() + lane_id() * kLinePitch; }

 private:
  const ShortPlan& plan_;
};

// Keys of up to 32 bits, without values: they go through the network themselves.
__global__ void __launch_bounds__(kMostThreads, 4)
    sort_short_keys(const __grid_constant__ ShortPlan plan, const KeyCodec<unsigned> codec) {
  const Block block(plan);
  unsigned* cells = dynamic_shared<unsigned>();
  switch_bytes<unsigned>(plan.walks[kKeys].width(), [&]<class T>(T) {
    plan.walks[kKeys].load<T>(block.place(kKeys), cells, codec.decode(~0U),
                              [&](unsigned bits) { return codec.encode(bits); });
  });
  __syncthreads();
  Line line;
  get_line(line, cells + Block::line_cell());
  sort_slots(line, cells + Block::warp_cell(), plan.slots);
  put_line(cells + Block::line_cell(), line);
  __syncthreads();
  switch_bytes<unsigned>(plan.walks[kKeys].width(), [&]<class T>(T) {
    plan.walks[kSortedKeys].store<T>(block.place(kSortedKeys), cells, [&](unsigned key) { return codec.decode(key); });
  });
}

constexpr int kSlotBits = 10;
constexpr unsigned kSlotMask = kWarpSlots - 1;
/// The bits of a key in the first word, and in each later one, which also holds a run's number.
constexpr int kFirstBits = 32 - kSlotBits, kLaterBits = 32 - 2 * kSlotBits;

/// Rewrites the sorted words as (number of the run of equal ones, the key's bits after the first `done`, slot).
/// Returns false, for a 64-bit key, if no two words were equal.
template <class Word>
__device__ __forceinline__ bool refine(Line& line, const Word* ranks, int done, const ShortPlan& plan) {
  const unsigned position_mask = plan.slots - 1;
  unsigned previous = __shfl_up_sync(kWholeWarp, line[kLine - 1], 1);
  if (lane_id() == 0) previous = ~line[0];
  unsigned runs = 0;
  bool tied = sizeof(Word) == 4;
#pragma unroll
  for (unsigned& word : line) {
    const unsigned slot = word & kSlotMask;
    if (((word ^ previous) & ~position_mask) != 0) runs += 1U << kFirstBits;
    else if (sizeof(Word) == 8) tied |= (word & position_mask) < plan.length;
    previous = word;
    const auto bits = static_cast<unsigned>(ranks[cell_of(slot)] << done >> (8 * sizeof(Word) - kLaterBits));
    word = runs + (bits << kSlotBits) + slot;
  }
  const unsigned earlier_runs = warp_sum_through(runs) - runs - (1U << kFirstBits);
#pragma unroll
  for (unsigned& word : line) word += earlier_runs;
  return __any_sync(kWholeWarp, tied);
}

/// Leaves in each word's low bits the slot that belongs there. `ranks` is the warp's.
template <class Word>
__device__ __forceinline__ void order_slots(Line& line, unsigned* cells, const Word* ranks, int key_bits,
                                            const ShortPlan& plan) {
  constexpr int kSettlings = 3;
  read_line(ranks + lane_id() * kLinePitch, [&](int i, Word rank) {
    line[i] = (static_cast<unsigned>(rank >> (8 * sizeof(Word) - 32)) & ~kSlotMask) + lane_id() * kLine + i;
  });
  bool sorted = false;
#pragma unroll 1
  for (int done = kFirstBits;; done += kLaterBits) {
    if (!sorted) sort_slots(line, cells, plan.slots);
    if (done >= key_bits || !refine(line, ranks, done, plan)) return;
    sorted = false;
#pragma unroll 1
    for (int round = 0; round < kSettlings && !sorted; ++round) sorted = settle(line);
  }
}

// Stable, or for 64-bit keys. The network still moves only 32-bit words: the top of a key, and its slot. Words that tie
// are refined with the key's next bits. That leaves few out of place, so some rounds between neighbours usually finish
// the job; if not, the network runs again. Each output is then gathered, by slot, through shared memory.
template <class Word>
__global__ void __launch_bounds__(kMostThreads, 3)
    sort_short_stably(const __grid_constant__ ShortPlan plan, const KeyCodec<Word> codec) {
  const Block block(plan);
  unsigned* order = dynamic_shared<unsigned>();
  void* staged = order + cell_of(blockDim.x * kLine);
  Word* ranks = static_cast<Word*>(staged);
  Word altered = 0;
  switch_key_bytes<Word>(plan.walks[kKeys].width(), [&]<class T>(T) {
    plan.walks[kKeys].load<T>(block.place(kKeys), ranks, codec.decode(codec.tie(~Word{0})), [&](Word bits) {
      altered |= codec.rank(bits) ^ codec.encode(bits);
      return codec.rank(bits);
    });
  });
  // Unless a tie has altered one, the ranks decode to the keys, which then need no second load.
  const bool decodes = __syncthreads_or(altered != 0) == 0 && plan.walks[kSortedKeys];
  Line line;
  order_slots(line, order + Block::warp_cell(), ranks + Block::warp_cell(), codec.key_bits(), plan);
  const bool gives_positions = plan.walks[kSortedValues] && !plan.walks[kValues];
#pragma unroll
  for (unsigned& word : line) word = word & kSlotMask | warp_id() * kWarpSlots;
  put_line(order + Block::line_cell(), line);
  __syncthreads();

  if (gives_positions) {
    const auto store = [&]<class T>(T) {
      plan.walks[kSortedValues].store<T>(block.place(kSortedValues), order,
                                         [&](unsigned slot) { return slot & (plan.slots - 1); });
    };
    if (plan.walks[kSortedValues].width() == 4) store(std::uint32_t{});
    else store(std::uint64_t{});
  }
  if (decodes) {
    switch_key_bytes<Word>(plan.walks[kKeys].width(), [&]<class T>(T) {
      plan.walks[kSortedKeys].store<T>(block.place(kSortedKeys), order,
                                       [&](unsigned slot) { return codec.decode(ranks[cell_of(slot)]); });
    });
    __syncthreads();
  }
#pragma unroll 1
  for (int from = decodes ? kValues : kKeys; from <= kValues; ++from) {
    const int to = from + kSortedKeys;
    if (!plan.walks[from] || !plan.walks[to]) continue;
    switch_bytes<std::uint64_t>(plan.walks[from].width(), [&]<class T>(T) {
      auto* cells = static_cast<Wrapping<T>*>(staged);
      plan.walks[from].load<T>(block.place(from), cells, Wrapping<T>{0}, [](auto bits) { return bits; });
      __syncthreads();
      plan.walks[to].store<T>(block.place(to), order, [&](unsigned slot) { return cells[cell_of(slot)]; });
    });
    __syncthreads();
  }
}

/// The axis along which a block's lanes lie, and the others.
struct LaneAxes {
  LoopAxis<4> lane, neighbours;
  Loop<4> batches;
  int log_slots;

  explicit LaneAxes(const SortLanes& lanes)
      : lane(lanes.lane), batches(lanes.starts.in_memory_order(kKeys)), log_slots(ceil_log2(lane.extent)) {
    neighbours = batches.take(0);
  }
  int lanes_for(int threads) const { return threads * kLine >> log_slots; }
};

}  // namespace

bool suits_short_lanes(const SortJob& job) {
  // Below this, one wasteful launch beats three.
  constexpr std::int64_t kSmallSlots = 1 << 20;
  const LaneAxes axes{SortLanes(job)};
  const int per_block = axes.lanes_for(kMostThreads);
  const std::int64_t slots = round_up(axes.neighbours.extent, per_block) * axes.batches.size() << axes.log_slots;
  if (slots <= kSmallSlots || axes.batches.rank() == 0) return true;
  for (int k = 0; k < 4; ++k) {
    const int fastest = axes.batches.fastest(k);
    const auto pace = std::min(Loop<1>::pace(axes.lane.strides[k]), Loop<1>::pace(axes.neighbours.strides[k]));
    if (fastest >= 0 && Loop<1>::pace(axes.batches[fastest].strides[k]) < pace) return false;
  }
  return 2 * axes.neighbours.extent >= per_block;
}

void sort_short_lanes(Cuda on, const SortJob& job) {
  const LaneAxes axes{SortLanes(job)};
  const int key_width = size_of(job.keys.dtype);
  const bool stable = job.sorted_values != nullptr || key_width == 8;
  const int staged_width = std::max({4, key_width, job.values != nullptr ? size_of(job.values->dtype) : 0});
  const auto shared_bytes = [&](int threads) { return cell_of(threads * kLine) * (4 + (stable ? staged_width : 0)); };
  int threads = kMostThreads;
  while (threads > kWarp && (axes.lanes_for(threads / 2) >= axes.neighbours.extent ||
                             shared_bytes(threads) > device_limits().shared_bytes)) {
    threads /= 2;
  }

  ShortPlan plan{{},
                 static_cast<int>(job.length()),
                 1 << axes.log_slots,
                 axes.neighbours.extent,
                 axes.lanes_for(threads),
                 axes.batches.size(),
                 axes.batches};
  for (int k = 0; k < 4; ++k) {
    if (const Operand* array = operand_of(job, k)) {
      plan.walks[k] = SlotWalk(*array, static_cast<int>(array->layout.extent(job.axis)), axes.lane.strides[k],
                               axes.neighbours.strides[k], axes.log_slots, threads);
    }
  }
  const Grid grid{ceil_div(plan.lanes, plan.lanes_per_block) * axes.batches.size(), threads, shared_bytes(threads)};
  if (!stable) return launch(on, sort_short_keys, grid, plan, {job.keys.dtype, job.descending});
  switch_word(job.keys.dtype, [&]<class Word>(Word) {
    launch(on, sort_short_stably<Word>, grid, plan,
           stable_codec<Word>(job.keys.dtype, job.descending, job.sorted_values != nullptr));
  });
}

}  // namespace ndops::sorting
