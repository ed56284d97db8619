// Rows of up to 2,048 elements along any axis, by a sorting network in each warp's registers.
//
// 1. A block loads a tile of neighbouring rows into shared memory, each padded to a power of two (short_row_io.cuh).
// 2. Each warp sorts 1,024 items, which are one row or several (network.cuh; stable_network.cuh if ties need an order).
// 3. The block stores the tile.
//
// A row of over 1,024 has a warp to itself, and is padded only to the next of a few sizes (warp_row_io.cuh).
#include "ops/sort/cuda/stable_network.cuh"
#include "ops/sort/cuda/warp_row_io.cuh"
#include "ops/sort/rows.hpp"

namespace ndops::detail::sorting {
namespace {

template <class Io>
struct ShortPlan {
  /// In the order of SortOperand.
  Io io[4];
  int length, padded_length;
  /// In each batch.
  std::int64_t rows;
  int rows_per_block;
  Divisor batch_count;
  DeviceLoop<4> batches;

  __device__ __forceinline__ BlockRows block_rows(int operand) const {
    const auto [block, batch] = batch_count.divide(blockIdx.x);
    const Offsets<4> at = batches(batch);
    const std::int64_t first = block * rows_per_block;
    // Indexing `at` by a variable would move it from registers to local memory.
    const std::int64_t offset = operand == 0 ? at[0] : operand == 1 ? at[1] : operand == 2 ? at[2] : at[3];
    return {offset, first, static_cast<int>(std::min<std::int64_t>(rows - first, rows_per_block))};
  }
};

/// In shared memory.
template <class Io>
__host__ __device__ constexpr unsigned start_of_warp(int warp) {
  return warp * Io::smem_index(1U << Io::kItemBits);
}
template <class Io>
__device__ __forceinline__ unsigned thread_start() {
  return start_of_warp<Io>(warp_id()) + Io::smem_index(lane_id() * Io::kItems);
}

/// As many blocks as an H100's shared memory holds, up to `most`.
template <class Io>
constexpr int blocks_for(int most, int item_bytes) {
  constexpr int kSharedBytes = 224 << 10;
  return std::clamp<int>(kSharedBytes / (start_of_warp<Io>(kShortRowThreads / kWarp) * item_bytes), 1, most);
}

// Keys of up to 32 bits, without values: they go through the network themselves.
template <class Io>
__global__ void __launch_bounds__(kShortRowThreads, blocks_for<Io>(Io::kItems <= 40 ? 4 : 3, 4))
    sort_short_keys(const __grid_constant__ ShortPlan<Io> plan, const KeyCodec<unsigned> codec) {
  unsigned* smem = dynamic_shared<unsigned>();
  switch_bytes<unsigned>(plan.io[kKeys].width(), [&]<class T>(T) {
    plan.io[kKeys].template load<T>(plan.block_rows(kKeys), smem, codec.decode(~0U),
                                    [&](unsigned bits) { return codec.encode(bits); });
  });
  __syncthreads();
  unsigned items[Io::kItems];
  load_items(items, smem + thread_start<Io>());
  sort_warp(items, smem + start_of_warp<Io>(warp_id()), plan.padded_length);
  store_items(smem + thread_start<Io>(), items);
  __syncthreads();
  switch_bytes<unsigned>(plan.io[kKeys].width(), [&]<class T>(T) {
    plan.io[kSortedKeys].template store<T>(plan.block_rows(kSortedKeys), smem,
                                           [&](unsigned key) { return codec.decode(key); });
  });
}

// Stable, or for 64-bit keys: the network finds the order, and each output is gathered through shared memory.
template <class Io, class Word>
__global__ void __launch_bounds__(kShortRowThreads, blocks_for<Io>(3, 8))
    sort_short_stably(const __grid_constant__ ShortPlan<Io> plan, const KeyCodec<Word> codec) {
  unsigned* order = dynamic_shared<unsigned>();
  void* staged = order + start_of_warp<Io>(blockDim.x / kWarp);
  Word* ordered_keys = static_cast<Word*>(staged);
  Word altered = 0;
  switch_key_bytes<Word>(plan.io[kKeys].width(), [&]<class T>(T) {
    plan.io[kKeys].template load<T>(plan.block_rows(kKeys), ordered_keys, codec.decode(codec.tie(~Word{0})),
                                    [&](Word bits) {
                                      altered |= codec.ordered_key(bits) ^ codec.encode(bits);
                                      return codec.ordered_key(bits);
                                    });
  });
  // Unless a tie has altered one, the ordered keys decode to the keys, which then need no second load.
  const bool decodes = __syncthreads_or(altered != 0) == 0 && plan.io[kSortedKeys];
  unsigned items[Io::kItems];
  argsort_warp<Io>(items, order + start_of_warp<Io>(warp_id()), ordered_keys + start_of_warp<Io>(warp_id()),
                   codec.key_bits(), plan.length, plan.padded_length);
  const bool gives_positions = plan.io[kSortedValues] && !plan.io[kValues];
#pragma unroll
  for (unsigned& word : items) word = word & kItemMask<Io> | warp_id() << Io::kItemBits;
  store_items(order + thread_start<Io>(), items);
  __syncthreads();

  if (gives_positions) {
    const auto store = [&]<class T>(T) {
      plan.io[kSortedValues].template store<T>(plan.block_rows(kSortedValues), order,
                                               [&](unsigned item) { return item & (plan.padded_length - 1); });
    };
    if (plan.io[kSortedValues].width() == 4) store(std::uint32_t{});
    else store(std::uint64_t{});
  }
  if (decodes) {
    switch_key_bytes<Word>(plan.io[kKeys].width(), [&]<class T>(T) {
      plan.io[kSortedKeys].template store<T>(plan.block_rows(kSortedKeys), order, [&](unsigned item) {
        return codec.decode(ordered_keys[Io::smem_index(item)]);
      });
    });
    __syncthreads();
  }
#pragma unroll 1
  for (int from = decodes ? kValues : kKeys; from <= kValues; ++from) {
    const int to = from + kSortedKeys;
    if (!plan.io[from] || !plan.io[to]) continue;
    switch_bytes<std::uint64_t>(plan.io[from].width(), [&]<class T>(T) {
      auto* smem = static_cast<Wrapping<T>*>(staged);
      plan.io[from].template load<T>(plan.block_rows(from), smem, Wrapping<T>{0}, [](auto bits) { return bits; });
      __syncthreads();
      plan.io[to].template store<T>(plan.block_rows(to), order,
                                    [&](unsigned item) { return smem[Io::smem_index(item)]; });
    });
    __syncthreads();
  }
}

/// The axis along which a block's rows lie, and the others.
struct RowAxes {
  LoopAxis<4> row, neighbours;
  Loop<4> batches;
  int log_length;

  explicit RowAxes(const SortRows& rows)
      : row(rows.row), batches(rows.starts.in_memory_order(kKeys)), log_length(ceil_log2(row.extent)) {
    neighbours = batches.take(0);
  }
  int rows_for(int threads) const { return std::max(threads * kThreadItems >> log_length, threads / kWarp); }
};

/// Word is void for a job that needs no order.
template <class Io, class Word>
void sort_through(Cuda launch, const SortJob& job) {
  const RowAxes axes{SortRows(job)};
  const int key_width = size_of(job.keys.dtype);
  const int staged_width = std::max({4, key_width, job.values != nullptr ? size_of(job.values->dtype) : 0});
  const auto shared_bytes = [&](int threads) {
    return static_cast<int>(start_of_warp<Io>(threads / kWarp)) * (4 + (std::is_void_v<Word> ? 0 : staged_width));
  };
  int threads = kShortRowThreads;
  while (threads > kWarp && (axes.rows_for(threads / 2) >= axes.neighbours.extent ||
                             shared_bytes(threads) > device_limits().shared_bytes)) {
    threads /= 2;
  }

  ShortPlan<Io> plan{{},
                     static_cast<int>(job.length()),
                     1 << axes.log_length,
                     axes.neighbours.extent,
                     axes.rows_for(threads),
                     axes.batches.size(),
                     axes.batches};
  for (int k = 0; k < 4; ++k) {
    if (const Operand* array = operand_of(job, k)) {
      plan.io[k] = Io(*array, static_cast<int>(array->layout.extent(job.axis)), axes.row.strides[k],
                      axes.neighbours.strides[k], axes.log_length, threads);
    }
  }
  const Grid grid{ceil_div(plan.rows, plan.rows_per_block) * axes.batches.size(), threads, shared_bytes(threads)};
  if constexpr (std::is_void_v<Word>) {
    launch_kernel(launch, sort_short_keys<Io>, grid, plan, {job.keys.dtype, job.descending});
  } else {
    launch_kernel(launch, sort_short_stably<Io, Word>, grid, plan,
                  stable_codec<Word>(job.keys.dtype, job.descending, job.sorted_values != nullptr));
  }
}

/// Takes the first of these numbers of items for each thread that holds a row.
template <class Word, int Items, int... More>
void sort_in_fewest(Cuda launch, const SortJob& job) {
  if constexpr (sizeof...(More) > 0) {
    if (job.length() > Items * kWarp) return sort_in_fewest<Word, More...>(launch, job);
  }
  sort_through<std::conditional_t<Items == kThreadItems, ShortRowIo, WarpRowIo<Items>>, Word>(launch, job);
}

constexpr int kMostItems = 64;

}  // namespace

std::int64_t longest_short_row(const SortJob& job) {
  if (size_of(job.keys.dtype) == 8) return kMostItems * kWarp;
  if (job.sorted_values != nullptr) return kMaxStableWarpLength;
  return job.keys.layout.stride(job.axis) == 1 ? kMaxDenseWarpLength : kMostItems * kWarp;
}

bool suits_short_rows(const SortJob& job) {
  const RowAxes axes{SortRows(job)};
  const int per_block = axes.rows_for(kShortRowThreads);
  const std::int64_t items = round_up(axes.neighbours.extent, per_block) * axes.batches.size() << axes.log_length;
  if (items <= kMaxWastefulItems || axes.batches.rank() == 0) return true;
  for (int k = 0; k < 4; ++k) {
    const int fastest = axes.batches.fastest(k);
    const auto fastest_in_tile =
        std::min(Loop<1>::stride_order(axes.row.strides[k]), Loop<1>::stride_order(axes.neighbours.strides[k]));
    if (fastest >= 0 && Loop<1>::stride_order(axes.batches[fastest].strides[k]) < fastest_in_tile) return false;
  }
  return 2 * axes.neighbours.extent >= per_block;
}

void sort_short_rows(Cuda launch, const SortJob& job) {
  // The stable kernels are large, so they come in fewer sizes.
  if (size_of(job.keys.dtype) == 8) sort_in_fewest<std::uint64_t, 32, 36, 48, kMostItems>(launch, job);
  else if (job.sorted_values != nullptr)
    sort_in_fewest<std::uint32_t, 32, 36, kMaxStableWarpLength / kWarp>(launch, job);
  else sort_in_fewest<void, 32, 36, 40, 48, 56, kMostItems>(launch, job);
}

}  // namespace ndops::detail::sorting
